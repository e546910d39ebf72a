// Calls made from code that is compiled in different ways.
#pragma once

#include "backend/source_line.h"

namespace tarry::backend {

// Gives its own return address, as TARRY_CALL does.
CallSite call_site();

struct Caller {
  CallSite site;
  int line;
};

Caller call_through_public_header();
Caller call_through_standard_library();
Caller call_through_own_helper();
Caller call_without_lines();

}  // namespace tarry::backend
