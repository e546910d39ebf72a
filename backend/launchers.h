// A process's place in its job, from the variables of whichever launcher started it.
#pragma once

#include "backend/settings.h"

namespace tarry::backend {

// Sets the ranks, the job's name and the master. docs/hosts.md has the rules.
void read_place_in_job(Settings& settings);

}  // namespace tarry::backend
