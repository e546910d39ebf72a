#include <tarry/c10d/process_groups.h>

#include "backend/transport/tcp_socket.h"
#include "core/c10d/meeting.h"
#include "core/distributed/groups.h"
#include "core/record/call.h"

namespace c10d {

using tarry::fail;
using tarry::core::call_name;
using tarry::core::Groups;

void ProcessGroup::setBackend(tarry::DeviceType device, BackendType /*type*/,
                              const std::optional<std::shared_ptr<Backend>>& backend) {
  TARRY_CALL("setBackend");
  const std::shared_ptr<Backend> given = backend.value_or(nullptr);
  if (given == nullptr) fail(call_name(), "the backend is missing");
  if (given->getRank() != getRank() || given->getSize() != getSize()) {
    fail(call_name(), "the backend is rank {} of {}, but the group is rank {} of {}",
         given->getRank(), given->getSize(), getRank(), getSize());
  }
  if (backends_.empty()) attach(given->getBackendName(), given->native());
  backends_[device] = given;
}

std::shared_ptr<Backend> ProcessGroup::getBackend(tarry::DeviceType device) const {
  if (const auto entry = backends_.find(device); entry != backends_.end()) return entry->second;
  fail("getBackend", "setBackend() has not been called for {}", tarry::Device(device).str());
}

std::shared_ptr<ProcessGroupGloo::Device> ProcessGroupGloo::createDeviceForHostname(
    const std::string& hostname, bool /*lazy*/) {
  const std::vector<std::string> addresses = tarry::backend::resolve(hostname);
  const auto own = std::ranges::find_if(addresses, tarry::backend::is_local);
  if (own == addresses.end()) {
    fail("createDeviceForHostname", "\"{}\" is not an address of this host", hostname);
  }
  return std::make_shared<Device>(Device{.hostname = *own, .interface = ""});
}

std::shared_ptr<ProcessGroupGloo::Device> ProcessGroupGloo::createDeviceForInterface(
    const std::string& interface, bool /*lazy*/) {
  if (tarry::backend::addresses_of_interface(interface).empty()) {
    fail("createDeviceForInterface", "this host has no interface \"{}\" that is up", interface);
  }
  return std::make_shared<Device>(Device{.hostname = "", .interface = interface});
}

ProcessGroupGloo::ProcessGroupGloo(const std::shared_ptr<Store>& store, int rank, int size,
                                   std::shared_ptr<Options> options)
    : ProcessGroup(store, rank, size), options_(options ? std::move(options) : Options::create()) {
  TARRY_CALL("ProcessGroupGloo");
  const auto& devices = options_->devices;
  const Device device = devices.empty() || devices[0] == nullptr ? Device() : *devices[0];
  attach("gloo", detail::meet(store, rank, size, options_->timeout, device));
}

ProcessGroupNCCL::ProcessGroupNCCL(const std::shared_ptr<Store>& store, int rank, int size,
                                   std::shared_ptr<Options> options)
    : ProcessGroup(store, rank, size), options_(options ? std::move(options) : Options::create()) {
  TARRY_CALL("ProcessGroupNCCL");
  attach("nccl", detail::meet(store, rank, size, options_->timeout));
}

ProcessGroupMPI::ProcessGroupMPI(tarry::distributed::ProcessGroup group)
    : ProcessGroup(group.rank(), group.size()) {
  attach("mpi", group);
}

std::shared_ptr<ProcessGroupMPI> ProcessGroupMPI::createProcessGroupMPI(
    const std::vector<int>& ranks) {
  TARRY_CALL("createProcessGroupMPI");
  tarry::distributed::ProcessGroup group = tarry::distributed::init_process_group();
  if (!ranks.empty()) group = Groups::agree_on(ranks);
  return std::shared_ptr<ProcessGroupMPI>(group.is_member() ? new ProcessGroupMPI(group) : nullptr);
}

}  // namespace c10d
