// What ranks tell each other about a call, apart from its payload. Each of these blocks.
#pragma once

#include <tarry/distributed/process_group.h>

#include <functional>

namespace tarry::core {

// Every member's text, in the group's order.
std::vector<std::string> share_text(const std::string& text, distributed::ProcessGroup group);

// Throws on every member unless all give the same description of what they ask for.
void check_same_on_all(const std::string& request, distributed::ProcessGroup group);
// The same for descriptions that have been shared.
void check_all_same(const std::vector<std::string>& requests, distributed::ProcessGroup group);

// Runs `step`, which makes no collective, and shares what it returns. If it throws on any member,
// all throw one error that quotes it, and the job goes on.
std::vector<std::string> share_or_throw(distributed::ProcessGroup group,
                                        const std::function<std::string()>& step);
void all_or_none(distributed::ProcessGroup group, const std::function<void()>& step);

}  // namespace tarry::core
