// Opens a dump, and believes nothing in it.
#pragma once

#include "ir/dump/dump.h"

namespace tarry::ir::dump {

// Whether the bytes begin as a dump does, for as far as they go.
bool looks_like_dump(std::string_view bytes);

// Throws if the file is foreign, of a newer version, or cut short within its header. It needs only
// the start of the file.
Header read_header(std::string_view bytes);

// Reads as far as the file is whole. Every number in the result is in range, and every name is
// printable. Throws also if a whole record makes no sense.
Dump read(std::string_view bytes);

}  // namespace tarry::ir::dump
