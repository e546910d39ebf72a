// Byte strings between ranks. Their lengths go first, and then the bytes with no padding.
#pragma once

#include "core/distributed/member.h"

namespace tarry::core {

std::vector<std::string> all_gather_strings(const std::string& own, const Member& member);

}  // namespace tarry::core
