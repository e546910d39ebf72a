// Each of these gives the bytes of one record. A file is a header's, any others, and a summary's.
#pragma once

#include "ir/dump/dump.h"

namespace tarry::ir::dump {

std::string encode(const Header& header);
std::string encode(const Call& call);
std::string encode(std::string_view device, const CompileOptions& options, const Graph& recorded,
                   const Plan& plan);
std::string encode(const Flush& flush);
std::string encode(const Summary& summary);

// Puts the length and the checksum before a serialized Record.
std::string framed(std::string_view record);

}  // namespace tarry::ir::dump
