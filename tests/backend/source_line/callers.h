// Calls made from code that is compiled in different ways.
#pragma once

#include "backend/source_line.h"

namespace tarry::backend {

// Gives its own return address, as TARRY_CALL does.
CallSite call_site();

struct Call {
  CallSite site;
  int line;
};

Call call_through_public_header();
Call call_through_standard_library();
Call call_through_own_helper();
Call call_without_lines();

}  // namespace tarry::backend
