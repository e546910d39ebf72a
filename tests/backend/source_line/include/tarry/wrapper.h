// Stands in for a public header, whose inline functions call into the library.
#pragma once

#include "tests/backend/source_line/callers.h"

namespace tarry::backend {

inline CallSite inner_wrapper() { return call_site(); }
inline CallSite outer_wrapper() { return inner_wrapper(); }

}  // namespace tarry::backend
