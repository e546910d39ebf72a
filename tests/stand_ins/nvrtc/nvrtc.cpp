// NVRTC's API. The real NVRTC judges each program, for every architecture that Tarry supports, and
// the host compiler makes the code that runs.
#include <algorithm>
#include <string>
#include <utility>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/nvrtc/program.h"

using namespace tarry::stand_in;

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier): nvrtc.h chooses the name.
  Program program;
  Compiled compiled = {};
};

namespace {

struct Request {
  std::vector<std::string> options;  // All but the architecture.
  int architecture = 0;              // 0 if it is a virtual one, which gives no cubin.
};

Request parse(const std::vector<std::string>& options) {
  Request request;
  for (const std::string& option : options) {
    if (!option.starts_with("-arch=") && !option.starts_with("--gpu-architecture=")) {
      request.options.push_back(option);
    } else if (const size_t at = option.find("=sm_"); at != std::string::npos) {
      request.architecture = std::stoi(option.substr(at + 4));
    }
  }
  return request;
}

// For an architecture whose code nobody wants, a compile that optimizes little takes half the time.
Compiled check_with_nvrtc(const Program& program, const Request& request, int architecture) {
  std::vector<std::string> quick = request.options;
  quick.insert(quick.end(), {"--minimal", "--Ofast-compile=max"});
  Compiled compiled = compile_with_nvrtc(program, quick, architecture);
  if (compiled.status == NVRTC_SUCCESS) return compiled;
  return compile_with_nvrtc(program, request.options, architecture);
}

Compiled compile(const Program& program, const Request& request) {
  for (const int architecture : {80, 90}) {
    if (architecture == request.architecture) continue;
    const Compiled other = check_with_nvrtc(program, request, architecture);
    if (other.status != NVRTC_SUCCESS) return {other.status, other.log};
  }
  if (request.architecture == 0) return {};
  const Compiled real = compile_with_nvrtc(program, request.options, request.architecture);
  if (real.status != NVRTC_SUCCESS) return {real.status, real.log};
  Compiled twin = compile_for_host(program, request.options, request.architecture, real.code);
  twin.log += real.log;
  return twin;
}

template <class Body>
nvrtcResult call(const char* function, nvrtcProgram program, Body body) {
  if (const int injected = enter(function)) return static_cast<nvrtcResult>(injected);
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  body(program->compiled);
  return NVRTC_SUCCESS;
}

}  // namespace

// No real NVRTC has such a version, and it changes with the shim, so a cache that is keyed on it
// never mixes real cubins, these and stale ones.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = CUDART_VERSION / 1000;
  *minor = 1000 + host_compiler_hash() % 100'000'000;
  return static_cast<nvrtcResult>(enter(__func__));
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char* name,
                               int numHeaders, const char* const* headers,
                               const char* const* includeNames) {
  if (const int injected = enter(__func__)) return static_cast<nvrtcResult>(injected);
  if (src == nullptr || numHeaders < 0) return NVRTC_ERROR_INVALID_INPUT;
  Program program = {{name != nullptr ? name : "default_program", src}, {}};
  for (int i = 0; i < numHeaders; ++i) program.headers.push_back({includeNames[i], headers[i]});
  *prog = new _nvrtcProgram{std::move(program)};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* prog) {
  return call(__func__, *prog, [&](Compiled&) { delete std::exchange(*prog, nullptr); });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) {
  const nvrtcResult status = call(__func__, prog, [&](Compiled& compiled) {
    compiled = compile(prog->program, parse({options, options + numOptions}));
  });
  return status != NVRTC_SUCCESS ? status : prog->compiled.status;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t* logSizeRet) {
  return call(__func__, prog, [&](Compiled& compiled) { *logSizeRet = compiled.log.size() + 1; });
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char* log) {
  return call(__func__, prog,
              [&](Compiled& compiled) { *std::ranges::copy(compiled.log, log).out = '\0'; });
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t* cubinSizeRet) {
  return call(__func__, prog, [&](Compiled& compiled) { *cubinSizeRet = compiled.code.size(); });
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) {
  return call(__func__, prog, [&](Compiled& compiled) { std::ranges::copy(compiled.code, cubin); });
}

const char* nvrtcGetErrorString(nvrtcResult result) { return real_error_string(result); }
