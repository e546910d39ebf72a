// The real NVRTC, which has the same soname as this library and so is opened by its path.
#include <dlfcn.h>

#include <cstdlib>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/nvrtc/program.h"

namespace tarry::stand_in {
namespace {

template <class Function>
Function* find(void* library, const char* name) {
  void* const function = dlsym(library, name);
  if (function == nullptr) breach(std::string("the real NVRTC has no ") + name);
  return reinterpret_cast<Function*>(function);
}

void* open_real_nvrtc() {
  const char* const chosen = std::getenv("TARRY_STAND_IN_NVRTC");
  const std::string path = chosen != nullptr && *chosen != '\0' ? chosen : TARRY_REAL_NVRTC;
  void* const library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) {
    breach(std::string("set TARRY_STAND_IN_NVRTC to the real libnvrtc.so.13: ") + dlerror());
  }
  // It opens its built-ins by name alone, which fails if their folder is not searched.
  int major = 0;
  int minor = 0;
  find<decltype(nvrtcVersion)>(library, "nvrtcVersion")(&major, &minor);
  const std::string built_ins = path.substr(0, path.rfind('/') + 1) + "libnvrtc-builtins.so." +
                                std::to_string(major) + "." + std::to_string(minor);
  dlopen(built_ins.c_str(), RTLD_NOW);
  return library;
}

void* real_nvrtc() {
  static void* const kLibrary = open_real_nvrtc();
  return kLibrary;
}

#define REAL(function) find<decltype(function)>(real_nvrtc(), #function)

std::string text_of(nvrtcProgram program, decltype(nvrtcGetPTXSize)* get_size,
                    decltype(nvrtcGetPTX)* get_text) {
  size_t size = 0;
  if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return "";
  std::string text(size - 1, '\0');
  get_text(program, text.data());
  return text;
}

}  // namespace

const char* real_error_string(nvrtcResult status) { return REAL(nvrtcGetErrorString)(status); }

Compiled compile_with_nvrtc(const Program& program, std::vector<std::string> options,
                            int architecture) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const SourceFile& header : program.headers) {
    names.push_back(header.name.c_str());
    texts.push_back(header.text.c_str());
  }
  options.push_back("--gpu-architecture=sm_" + std::to_string(architecture));
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());

  nvrtcProgram real = nullptr;
  Compiled compiled;
  compiled.status =
      REAL(nvrtcCreateProgram)(&real, program.source.text.c_str(), program.source.name.c_str(),
                               names.size(), texts.data(), names.data());
  if (compiled.status != NVRTC_SUCCESS) return compiled;
  compiled.status = REAL(nvrtcCompileProgram)(real, arguments.size(), arguments.data());
  compiled.log = text_of(real, REAL(nvrtcGetProgramLogSize), REAL(nvrtcGetProgramLog));
  compiled.code = text_of(real, REAL(nvrtcGetPTXSize), REAL(nvrtcGetPTX));
  REAL(nvrtcDestroyProgram)(&real);
  return compiled;
}

}  // namespace tarry::stand_in
