// tarry launch -n N -- PROGRAM ARGUMENTS
#pragma once

#include "tools/launcher/launcher.h"

namespace tarry::cli {

// Gives the exit status: that of the rank which failed first, 128 + the signal after an interrupt,
// and 127 or 126 for a program that is missing or cannot be run, as a shell does.
int launch(launcher::Options options);

}  // namespace tarry::cli
