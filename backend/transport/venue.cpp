#include "backend/transport/venue.h"

#include <set>
#include <sstream>

#include <tarry/error.h>

#include "backend/transport/tcp_socket.h"
#include "backend/transport/torch_store.h"
#include "backend/transport/unix_socket.h"

namespace tarry::backend {
namespace {

constexpr std::string_view kLoopbackAdvice =
    "give an address that the other hosts can reach, or name the interface in TARRY_INTERFACE";

bool means_loopback(const std::string& host) { return host == "localhost" || is_loopback(host); }

// A Unix socket, so that the job has no port at all.
class OnThisHost final : public Venue {
 public:
  explicit OnThisHost(const Settings& settings) : settings_(settings) {
    for (int rank = 1; rank < settings.world_size; ++rank) unseen_.insert(rank);
    unseen_.erase(settings.rank);
  }

  FileDescriptor open() override {
    FileDescriptor listener = listen_on(socket_name(settings_.job, "venue"));
    if (!listener) fail("job", "another job named \"{}\" is starting on this host", settings_.job);
    return listener;
  }

  FileDescriptor dial() override {
    FileDescriptor socket = connect_to(socket_name(settings_.job, "venue"));
    if (!socket) std::erase_if(unseen_, [&](int rank) { return bool(connect_to(name_of(rank))); });
    return socket;
  }

  std::vector<int> absent_ranks() const override {
    std::vector<int> ranks{0};
    // If rank 0 is there but silent, dial() has not looked for the others.
    std::ranges::copy_if(unseen_, std::back_inserter(ranks), [&](int rank) {
      return !connect_to(name_of(rank)) && !connect_to(name_of(0));
    });
    return ranks;
  }

  std::string own_name() const override { return name_of(settings_.rank); }
  std::string own_address(const FileDescriptor& /*socket*/) const override { return ""; }
  std::string describe() const override { return "on this host"; }

 private:
  std::string name_of(int rank) const { return socket_name(settings_.job, std::to_string(rank)); }

  const Settings& settings_;
  std::set<int> unseen_;
};

class AcrossHosts : public Venue {
 public:
  // Jobs with different masters may well share a name, since it is often just the port.
  std::string own_name() const final {
    return socket_name(fmt::format("{}@{}{}", settings_.job, master(), settings_.host),
                       std::to_string(settings_.rank));
  }

  std::string own_address(const FileDescriptor& socket) const final {
    return interface_or(local_endpoint(socket).address);
  }

  std::string describe() const override { return "at " + master(); }

 protected:
  explicit AcrossHosts(const Settings& settings)
      : settings_(settings), addresses_(resolve(settings.master_address)) {}

  std::string master() const {
    return to_string({settings_.master_address, settings_.master_port});
  }

  // The address of the interface that the user chose, if any, in the family of `usual` if it can.
  std::string interface_or(const std::string& usual) const {
    if (settings_.interface.empty()) return usual;
    const std::vector<std::string> addresses = addresses_of_interface(settings_.interface);
    if (addresses.empty()) {
      fail("job",
           "TARRY_INTERFACE or GLOO_SOCKET_IFNAME is \"{}\", but the host of rank {} has no such "
           "interface that is up and has an address",
           settings_.interface, settings_.rank);
    }
    if (std::ranges::count(addresses, usual) > 0) return usual;
    const auto is_ipv6 = [](const std::string& text) { return text.find(':') != text.npos; };
    const auto alike = std::ranges::find(addresses, is_ipv6(usual), is_ipv6);
    return alike != addresses.end() ? *alike : addresses.front();
  }

  const Settings& settings_;
  std::vector<std::string> addresses_;  // Of the master.
};

// Rank 0 listens at MASTER_ADDR and MASTER_PORT.
class AtTheMaster final : public AcrossHosts {
 public:
  explicit AtTheMaster(const Settings& settings) : AcrossHosts(settings) {
    const bool may_be_pretended = !settings.host.empty();
    if (means_loopback(settings.master_address) && !may_be_pretended) {
      warning_ = "No other host can reach a loopback MASTER_ADDR";
    }
    // Debian resolves a host's own name to 127.0.1.1, while the other hosts get its real address.
    if (!is_loopback(addresses_.front()) || means_loopback(settings.master_address)) return;
    if (!settings.interface.empty()) {
      addresses_ = {interface_or(addresses_.front())};
      return;
    }
    warning_ =
        fmt::format("MASTER_ADDR is \"{}\", which this host resolves to {}, its loopback; {}",
                    settings.master_address, addresses_.front(), kLoopbackAdvice);
    if (settings.nodes == Nodes::kSeveral) fail("job", "{}", warning_);
  }

  FileDescriptor open() override {
    const auto own = std::ranges::find_if(addresses_, is_local);
    if (own == addresses_.end()) {
      fail("job", "MASTER_ADDR is \"{}\", but {} is not an address of the host of rank 0",
           settings_.master_address, addresses_.front());
    }
    try {
      return listen_tcp({*own, settings_.master_port});
    } catch (const Error& error) {
      throw Error(fmt::format("{} (MASTER_ADDR and MASTER_PORT)", error.what()));
    }
  }

  FileDescriptor dial() override {
    return connect_tcp({addresses_[attempts_++ % addresses_.size()], settings_.master_port});
  }

  std::string describe() const override {
    return AcrossHosts::describe() + (warning_.empty() ? "" : ". " + warning_);
  }

 private:
  std::string warning_;
  size_t attempts_ = 0;
};

// torchrun holds MASTER_PORT, so rank 0 takes a free port and leaves word in torchrun's store.
class ThroughTheStore final : public AcrossHosts {
 public:
  ThroughTheStore(const Settings& settings, Clock::time_point deadline)
      : AcrossHosts(settings),
        store_(addresses_, settings.master_port, deadline),
        key_("/tarry/" + settings.job) {}

  FileDescriptor open() override {
    FileDescriptor listener = listen_tcp({own_address(store_.socket()), 0});
    const Endpoint endpoint = local_endpoint(listener);
    store_.set(key_, fmt::format("{} {}", endpoint.address, endpoint.port));
    return listener;
  }

  // Asks every time: after a restart the store has the old rank 0's port until the new one is up.
  FileDescriptor dial() override {
    Endpoint endpoint;
    if (!(std::istringstream(store_.get(key_).value_or("")) >> endpoint.address >> endpoint.port)) {
      return {};
    }
    if (is_loopback(endpoint.address) && !is_local(addresses_.front())) {
      fail("job", "MASTER_ADDR is \"{}\", but rank 0 listens on {}, its loopback; {}",
           settings_.master_address, endpoint.address, kLoopbackAdvice);
    }
    return connect_tcp(endpoint);
  }

 private:
  TorchStore store_;
  std::string key_;
};

bool has_one_host(const Settings& settings) {
  if (settings.nodes != Nodes::kUnknown) return settings.nodes == Nodes::kOne;
  return settings.master_address.empty() ||
         (means_loopback(settings.master_address) && settings.host.empty());
}

}  // namespace

std::unique_ptr<Venue> Venue::of(const Settings& settings, Clock::time_point deadline) {
  if (has_one_host(settings)) {
    if (!settings.job.empty()) return std::make_unique<OnThisHost>(settings);
    fail("job",
         "WORLD_SIZE is {}, but the job has no name; start it with `tarry launch`, or give all "
         "ranks the same TARRY_JOB",
         settings.world_size);
  }
  if (settings.master_address.empty()) {
    fail("job",
         "the job's {} ranks are on several nodes, but MASTER_ADDR is not set; give every rank "
         "the address of the host of rank 0",
         settings.world_size);
  }
  if (settings.master_is_store) return std::make_unique<ThroughTheStore>(settings, deadline);
  return std::make_unique<AtTheMaster>(settings);
}

}  // namespace tarry::backend
