// Libraries of kernels, and launches.
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "tests/stand_ins/cudart/call.h"
#include "tests/stand_ins/emulator/grid.h"
#include "tests/stand_ins/emulator/image.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/streams.h"

using namespace tarry::stand_in;

namespace {

struct Kernel {
  std::shared_ptr<const Image> image;
  const StandInEntry* entry;
  std::set<int> loaded_on = {};

  std::string name() const { return std::string("kernel ") + entry->name; }
  unsigned max_threads() const {
    return entry->max_threads != 0 ? entry->max_threads : kMaxBlockThreads;
  }
};

struct Registry {
  std::mutex mutex;
  // A handle is the address of one of these, so a destroyed one never comes back to life.
  std::deque<char> handles;
  std::map<const void*, std::map<std::string, void*>> libraries;  // Their kernels, by name.
  std::map<const void*, Kernel> kernels;
  uint64_t launches = 0;

  void* new_handle() { return &handles.emplace_back(); }
};

Registry& registry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

// As `call`, with the registry locked.
template <class Body>
cudaError_t locked_call(const char* function, Body body) {
  const std::lock_guard lock(registry().mutex);
  return call(function, body);
}

template <class Map>
auto& live(Map& map, const void* handle) {
  const auto found = map.find(handle);
  if (found == map.end()) breach("use of a library or kernel that is unloaded or was never loaded");
  return found->second;
}

// A cubin runs on its own architecture, and on later ones of the same major version.
bool runs_here(int architecture) {
  return architecture / 10 == machine().architecture / 10 && architecture <= machine().architecture;
}

std::string describe(dim3 size) {
  return std::to_string(size.x) + " x " + std::to_string(size.y) + " x " + std::to_string(size.z);
}

bool fits(dim3 size, dim3 limit) {
  return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

void check_limits(const Kernel& kernel, dim3 grid, dim3 block, size_t dynamic_shared_bytes) {
  const auto refuse = [&](const std::string& what) {
    breach(kernel.name() + " cannot be launched with " + what);
  };
  if (!fits(grid, {kMaxGridWidth, kMaxGridHeight, kMaxGridHeight})) {
    refuse("a grid of " + describe(grid));
  }
  if (!fits(block, {kMaxBlockThreads, kMaxBlockThreads, kMaxBlockDepth}) ||
      block.x * block.y * block.z > kernel.max_threads()) {
    refuse("a block of " + describe(block) + ": it takes 1 to " +
           std::to_string(kernel.max_threads()) + " threads");
  }
  if (kernel.entry->parameter_bytes > kMaxParameterBytes) {
    refuse(std::to_string(kernel.entry->parameter_bytes) + " bytes of parameters");
  }
  if (dynamic_shared_bytes != 0) refuse("dynamic shared memory, which is not emulated");
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return locked_call(__func__, [&] {
    check_may_wait("cudaLibraryLoadData");
    if (code == nullptr) return cudaErrorInvalidValue;
    const auto image = Image::load(static_cast<const char*>(code));
    if (!image) return cudaErrorInvalidKernelImage;
    if (!runs_here(image->program().architecture)) return cudaErrorNoKernelImageForDevice;

    *library = static_cast<cudaLibrary_t>(registry().new_handle());
    auto& kernels = registry().libraries[*library];
    for (const StandInEntry* entry = image->program().entries; entry->name != nullptr; ++entry) {
      const void* handle = kernels[entry->name] = registry().new_handle();
      registry().kernels[handle] = {image, entry};
    }
    return cudaSuccess;
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return locked_call(__func__, [&] {
    check_may_wait("cudaLibraryUnload");
    for (const auto& [name, kernel] : live(registry().libraries, library)) {
      registry().kernels.erase(kernel);
    }
    registry().libraries.erase(library);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* pKernel, cudaLibrary_t library, const char* name) {
  return locked_call(__func__, [&] {
    const auto& kernels = live(registry().libraries, library);
    const auto found = kernels.find(name);
    if (found == kernels.end()) return cudaErrorSymbolNotFound;
    *pKernel = static_cast<cudaKernel_t>(found->second);
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return locked_call(__func__, [&] {
    check_may_wait("cudaFuncGetAttributes");
    Kernel& kernel = live(registry().kernels, func);
    kernel.loaded_on.insert(current_device());
    *attr = {};
    attr->maxThreadsPerBlock = kernel.max_threads();
    attr->binaryVersion = attr->ptxVersion = kernel.image->program().architecture;
  });
}

// The attributes are hints, or are about dynamic shared memory, so none has any effect here.
cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute /*attr*/, int /*value*/) {
  return locked_call(__func__, [&] { live(registry().kernels, func); });
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                             size_t sharedMem, cudaStream_t stream) {
  return locked_call(__func__, [&] {
    Kernel& kernel = live(registry().kernels, func);
    check_limits(kernel, gridDim, blockDim, sharedMem);
    if (kernel.loaded_on.insert(current_device()).second) {
      check_may_wait("the lazy loading of " + kernel.name());
    }
    const size_t bytes = kernel.entry->parameter_bytes;
    const char* const parameters = bytes == 0 ? nullptr : static_cast<const char*>(args[0]);
    Launch launch = {
        .name = kernel.name(),
        .kernel = reinterpret_cast<void (*)(const void*)>(kernel.image->symbol(kernel.entry->name)),
        .constants = kernel.image->constants,
        .shared_memory = kernel.image->shared_memory,
        .grid_size = {gridDim.x, gridDim.y, gridDim.z},
        .block_size = {blockDim.x, blockDim.y, blockDim.z},
        .parameters = {parameters, parameters + bytes},
        .seed = (machine().seed << 32) + registry().launches++,
    };
    enqueue(stream, {.name = kernel.name(),
                     .advance = [launch = std::move(launch), keep_loaded = kernel.image] {
                       run_grid(launch);
                       return true;
                     }});
  });
}
