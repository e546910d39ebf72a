// The way to the GPU back end. It is a module, loaded on first use, so that a program on the CPU
// pays neither the time nor the memory that CUDA's libraries take to load.
#pragma once

#include "backend/communicator.h"
#include "backend/settings.h"
#include "backend/transport/control_plane.h"
#include "ir/compile.h"

namespace tarry::backend {

class Gpu : public Device {
 public:
  virtual int index() const = 0;
  // Sets what depends on the device.
  virtual void tune(ir::CompileOptions& options) const = 0;
  // Costs nothing until the group's first launch. `ranks` are world ranks, in the group's order.
  virtual std::unique_ptr<Communicator> connect(ControlPlane& control, int group,
                                                std::vector<int> ranks) = 0;
  // For the end of the process, once all work has finished. The device has failed from then on.
  virtual void shut_down(bool has_job_failed) = 0;
};

class GpuModule {
 public:
  // Throws an Error that names what is missing.
  static GpuModule& load();

  // At least 1. Otherwise it throws, naming what is missing.
  virtual int count() = 0;
  // CUDA's libraries register exit handlers as they start. `library_started` is called after each
  // has, on any thread, so that the caller can register one of its own to run before theirs.
  virtual std::shared_ptr<Gpu> open(int index, const Settings& settings,
                                    std::function<void()> library_started) = 0;

 protected:
  ~GpuModule() = default;
};

}  // namespace tarry::backend

// The module's one exported function.
extern "C" [[gnu::visibility("default")]] tarry::backend::GpuModule* tarry_gpu_module();
