// Values that the host makes by itself, with no node, plan or wait.
#pragma once

#include <functional>
#include <optional>

#include "core/record/array.h"

namespace tarry::core {

// A new storage on the CPU, whose dense elements `fill` writes.
Array fill_on_host(const ir::Type& type, const std::function<void(std::byte*)>& fill);

// Stacks arrays of one type, if all are on the CPU and either came from the host or have been read.
// The answer thus depends on the program, and never on timing.
std::optional<Array> stack_on_host(ArrayRef<const Array*> pieces);

}  // namespace tarry::core
