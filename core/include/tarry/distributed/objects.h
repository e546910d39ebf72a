// Collectives on byte strings, which may differ in length. Each flushes and blocks.
//
//   std::vector<std::string> hosts = dist::all_gather_object(host_name);
#pragma once

#include <string>
#include <vector>

#include <tarry/distributed/process_group.h>

namespace tarry::distributed {

// The members' strings, in the group's order.
std::vector<std::string> all_gather_object(const std::string& object, ProcessGroup group = {});
// The same, but empty off the root.
std::vector<std::string> gather_object(const std::string& object, int root = 0,
                                       ProcessGroup group = {});
// The root's string. The others' are ignored.
std::string broadcast_object(const std::string& object, int root = 0, ProcessGroup group = {});

}  // namespace tarry::distributed
