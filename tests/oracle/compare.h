// Holds a line of observe.h against the one that LibTorch gave.
#pragma once

#include <string>

#include "tests/oracle/suite.h"

namespace oracle {

enum class Verdict { kSame, kGradientDiffers, kDiffers };

// Tarry may do more than LibTorch: have a kernel or a gradient that it lacks, or give a contiguous
// result where it does not. With `types_only`, no values are compared, and nor is an error that
// only a read would raise.
Verdict compare(const std::string& expected, const std::string& actual, Variant variant,
                bool types_only = false);

}  // namespace oracle
