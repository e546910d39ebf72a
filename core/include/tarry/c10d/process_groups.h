// The ways to make a c10d group. All give the same kind, which takes tensors of any device.
//
//   auto world = std::make_shared<c10d::ProcessGroupGloo>(store, rank, size);
//   auto from_mpirun = c10d::ProcessGroupMPI::createProcessGroupMPI();
//
// A process's first group is its job. Later ones are made of members of that, in any order, and
// only their own members call the constructor. Each constructor blocks until all have called it.
#pragma once

#include <map>

#include <tarry/c10d/backend.h>
#include <tarry/c10d/stores.h>

namespace c10d {

// Made directly, it has no collectives until it is given a backend.
class ProcessGroup : public Backend {
 public:
  enum BackendType : uint8_t { UNDEFINED = 0, GLOO = 1, NCCL = 2, MPI = 4 };

  ProcessGroup(int rank, int size) : Backend(rank, size) {}
  ProcessGroup(std::shared_ptr<Store> store, int rank, int size)
      : Backend(rank, size), store_(std::move(store)) {}

  // The first serves all devices.
  void setBackend(tarry::DeviceType device, BackendType type,
                  const std::optional<std::shared_ptr<Backend>>& backend);
  void setDefaultBackend(BackendType /*type*/) {}
  std::shared_ptr<Backend> getBackend(tarry::DeviceType device) const;
  std::shared_ptr<Store> getStore() const { return store_; }

 private:
  std::shared_ptr<Store> store_;
  std::map<tarry::DeviceType, std::shared_ptr<Backend>> backends_;
};

class ProcessGroupGloo : public ProcessGroup {
 public:
  // Where other hosts reach this one. With neither, it is the route to the store or to rank 0.
  struct Device {
    std::string hostname;
    std::string interface;
  };

  struct Options : Backend::Options {
    explicit Options(std::chrono::milliseconds limit = kDefaultTimeout)
        : Backend::Options("gloo", limit) {}
    static std::shared_ptr<Options> create(std::chrono::milliseconds limit = kDefaultTimeout) {
      return std::make_shared<Options>(limit);
    }
    static std::shared_ptr<Options> create_default(
        std::chrono::milliseconds limit = kDefaultTimeout) {
      return create(limit);
    }

    std::vector<std::shared_ptr<Device>> devices;  // The first is used.
    int threads = 2;                               // Makes no difference.
  };

  // These throw if this host has no such address or interface.
  static std::shared_ptr<Device> createDeviceForHostname(const std::string& hostname,
                                                         bool lazy = false);
  static std::shared_ptr<Device> createDeviceForInterface(const std::string& interface,
                                                          bool lazy = false);
  static std::shared_ptr<Device> createDefaultDevice(bool /*lazy*/ = false) {
    return std::make_shared<Device>();
  }

  ProcessGroupGloo(const std::shared_ptr<Store>& store, int rank, int size,
                   std::shared_ptr<Options> options = Options::create());

  std::shared_ptr<Options> getOptions() const { return options_; }

 private:
  std::shared_ptr<Options> options_;
};

class ProcessGroupNCCL : public ProcessGroup {
 public:
  struct Options : Backend::Options {
    explicit Options(bool is_high_priority = false)
        : Backend::Options("nccl", std::chrono::minutes(10)),
          is_high_priority_stream(is_high_priority) {}
    static std::shared_ptr<Options> create(bool is_high_priority = false) {
      return std::make_shared<Options>(is_high_priority);
    }

    bool is_high_priority_stream;  // Makes no difference.
  };

  ProcessGroupNCCL(const std::shared_ptr<Store>& store, int rank, int size,
                   std::shared_ptr<Options> options = Options::create());

  std::shared_ptr<Options> getOptions() const { return options_; }

 private:
  std::shared_ptr<Options> options_;
};

// It takes the world from the launcher, as init_process_group() does, and calls no MPI library.
class ProcessGroupMPI : public ProcessGroup {
 public:
  // Every rank of the world calls it with the same `ranks`, by default all. Null for a non-member.
  static std::shared_ptr<ProcessGroupMPI> createProcessGroupMPI(const std::vector<int>& ranks = {});

 private:
  explicit ProcessGroupMPI(tarry::distributed::ProcessGroup group);
};

}  // namespace c10d
