#include "backend/transport/job.h"

#include <numeric>
#include <random>

#include <tarry/error.h>

#include "backend/transport/gloo/gloo_transport.h"
#include "backend/transport/mesh.h"
#include "backend/transport/shm/shm_transport.h"

namespace tarry::backend {
namespace {

// The peers would wait for a rank that gave up alone. All then report the job's first failure,
// since a later one may be no more than its echo.
template <typename Work>
auto or_fail_the_job(Mesh& mesh, Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    mesh.fail(error.what());
    throw Error(mesh.failure().value_or(error.what()));
  }
}

class GuardedTransport final : public Transport {
 public:
  GuardedTransport(Mesh& mesh, std::unique_ptr<Transport> transport)
      : mesh_(mesh), transport_(std::move(transport)) {}

  void run(const CollectiveCall& call) override {
    if (is_broken_) throw Error(*mesh_.failure());
    try {
      or_fail_the_job(mesh_, [&] { transport_->run(call); });
    } catch (const Error&) {
      is_broken_ = true;
      throw;
    }
  }

  Noticeboard* noticeboard() override { return transport_->noticeboard(); }

 private:
  Mesh& mesh_;
  std::unique_ptr<Transport> transport_;
  std::atomic<bool> is_broken_ = false;  // A call stopped half way, so the members are out of step.
};

void agree_on_transport(Mesh& mesh) {
  const std::string own = mesh.settings().force_gloo ? "has" : "does not have";
  if (mesh.rank() == 0) {
    for (int peer = 1; peer < mesh.size(); ++peer) mesh.post(peer, gloo::kJobSetup, own);
  } else if (mesh.receive(0, gloo::kJobSetup, "its choice of transport") != own) {
    fail("job", "rank {} {} TARRY_TRANSPORT=gloo, unlike rank 0. Set it on every rank or on none",
         mesh.rank(), own);
  }
}

std::string share_id(Mesh& mesh) {
  if (mesh.rank() != 0) return mesh.receive(0, gloo::kJobSetup, "the job's id").value_or("");
  std::random_device entropy;
  std::string id = fmt::format("{:08x}{:08x}", entropy(), entropy());
  for (int peer = 1; peer < mesh.size(); ++peer) mesh.post(peer, gloo::kJobSetup, id);
  return id;
}

// Null if this job needs none.
std::unique_ptr<gloo::Network> open_network(Mesh& mesh) {
  agree_on_transport(mesh);
  std::vector<int> hosts = mesh.hosts();
  if (mesh.settings().force_gloo) std::iota(hosts.begin(), hosts.end(), 0);
  if (std::ranges::max(hosts) == 0) return nullptr;
  return std::make_unique<gloo::Network>(mesh, std::move(hosts));
}

class HostJob final : public Job {
 public:
  explicit HostJob(const Settings& settings)
      : mesh_(settings),
        id_(or_fail_the_job(mesh_, [&] { return share_id(mesh_); })),
        network_(or_fail_the_job(mesh_, [&] { return open_network(mesh_); })) {}

  ControlPlane& control() override { return mesh_; }
  const std::string& id() const override { return id_; }
  ir::Link link() const override { return network_ ? gloo::kLink : shm::kLink; }

  std::unique_ptr<Transport> connect(int group, const std::vector<int>& ranks) override {
    return std::make_unique<GuardedTransport>(
        mesh_, or_fail_the_job(mesh_, [&] {
          return spans_hosts(ranks) ? gloo::connect(mesh_, *network_, group, ranks)
                                    : shm::connect(mesh_, group, ranks);
        }));
  }

 private:
  bool spans_hosts(const std::vector<int>& ranks) const {
    return network_ &&
           std::ranges::any_of(ranks, [&](int rank) { return network_->reaches(rank); });
  }

  Mesh mesh_;
  const std::string id_;
  std::unique_ptr<gloo::Network> network_;
};

}  // namespace

std::unique_ptr<Job> join_job(const Settings& settings) {
  return std::make_unique<HostJob>(settings);
}

}  // namespace tarry::backend
