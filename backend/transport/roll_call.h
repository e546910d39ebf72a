// Puts the ranks' answers to "where are you?" into words.
#pragma once

#include <map>

#include "backend/transport/control_plane.h"

namespace tarry::backend {

// By rank; nothing for one that did not answer.
using RollCall = std::map<int, std::optional<std::string>>;

// A line for each different answer, each after a newline. `witness`, which may be null, tells what
// this rank knows of those that are silent.
std::string describe(const RollCall& answers, Witness* witness);

}  // namespace tarry::backend
