// A program, and the two compilers that each one goes through.
#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

namespace tarry::stand_in {

struct SourceFile {
  std::string name;
  std::string text;
};

struct Program {
  SourceFile source;
  std::vector<SourceFile> headers;
};

struct Compiled {
  nvrtcResult status = NVRTC_SUCCESS;
  std::string log = {};
  std::string code = {};
};

// Gives the PTX, once it has also been assembled. `options` name no architecture.
Compiled compile_with_nvrtc(const Program& program, std::vector<std::string> options,
                            int architecture);

const char* real_error_string(nvrtcResult status);

// Gives the stand-in for a cubin. The entry points are taken from `ptx`.
Compiled compile_for_host(const Program& program, const std::vector<std::string>& options,
                          int architecture, const std::string& ptx);

// Changes with the shim, the flags and the choice of compiler.
size_t host_compiler_hash();

}  // namespace tarry::stand_in
