// Turns generated source into loaded kernels, with NVRTC.
#pragma once

#include <map>

#include "backend/cuda/context.h"
#include "backend/cuda/cubin_cache.h"

namespace tarry::backend::cuda {

// An entry point: extern "C" __global__ void name(const __grid_constant__ Parameters).
struct Function {
  cudaKernel_t handle = nullptr;  // Null until Compiler::finish().
};

// One thread at a time. Code is never unloaded, since that too waits for the device; sizes are
// parameters, so there is only as much of it as the program has different kernels.
class Compiler {
 public:
  // `started` is called whenever NVRTC may have registered exit handlers.
  Compiler(Context& context, std::function<void()> started);

  // The source may include the files of device/ by their bare names, and have several entry points.
  const Function& request(const std::string& name, const std::string& source);
  // Compiles all that has been requested, in parallel, and loads it.
  void finish();
  // Forgets requests that have not been met.
  void cancel() { pending_.clear(); }

 private:
  struct Program {
    cudaLibrary_t library = nullptr;
    std::map<std::string, Function> functions;
  };
  using Entry = std::map<std::string, Program>::value_type;  // By source.

  std::string cubin_of(const std::string& source) const;
  std::vector<std::string> cubins_of(const std::vector<Entry*>& entries) const;
  static void load(Program& program, const std::string& cubin);

  Context& context_;
  const std::function<void()> started_;
  const std::vector<std::string> options_;
  const CubinCache cache_;
  std::map<std::string, Program> programs_;
  std::vector<Entry*> pending_;
};

}  // namespace tarry::backend::cuda
