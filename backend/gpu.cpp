#include "backend/gpu.h"

#include <dlfcn.h>

#include <filesystem>

#include "ir/fail.h"

namespace tarry::backend {
namespace {

// The module lies beside this library, wherever that has been moved.
std::filesystem::path module_path() {
  static const char anchor = 0;
  Dl_info library = {};
  dladdr(&anchor, &library);
  return std::filesystem::path(library.dli_fname).replace_filename(TARRY_GPU_MODULE);
}

GpuModule* open_module() {
  const std::filesystem::path path = module_path();
  if (!std::filesystem::exists(path)) {
    fail("cuda", "this Tarry was built without CUDA 13 and NCCL: there is no {}", path.string());
  }
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, "tarry_gpu_module") : nullptr;
  if (entry == nullptr) {
    fail("cuda", "cannot load the GPU back end, which needs the libraries of CUDA 13 and NCCL: {}",
         dlerror());
  }
  return reinterpret_cast<decltype(&tarry_gpu_module)>(entry)();
}

}  // namespace

GpuModule& GpuModule::load() {
  static GpuModule* const module = open_module();
  return *module;
}

}  // namespace tarry::backend
