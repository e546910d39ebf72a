#include "backend/transport/gloo/gloo_transport.h"

#include "backend/transport/gloo/collectives.h"
#include "backend/transport/gloo/wire_flow.h"
#include "backend/transport/shm/pipe_flow.h"
#include "ir/ops/ops.h"

namespace tarry::backend::gloo {
namespace {

// Gives the world ranks of those on this host, once the first member has confirmed them all.
std::vector<int> confirm_members(const Roster& roster) {
  const Channel channel{roster.number(), Channel::Purpose::kSetup};
  if (roster.rank() == 0) {
    for (int member = 1; member < roster.size(); ++member) {
      roster.mesh().post(roster.world_rank(member), channel, roster.description());
    }
  } else {
    roster.confirm(roster.mesh().receive(roster.world_rank(0), channel,
                                         fmt::format("the creation of group {}", roster.number())));
  }
  std::vector<int> local;
  for (int member = 0; member < roster.size(); ++member) {
    if (!roster.is_remote(member)) local.push_back(roster.world_rank(member));
  }
  return local;
}

class GlooTransport final : public Transport {
 public:
  GlooTransport(Mesh& mesh, Network& network, int group, const std::vector<int>& ranks)
      : network_(network),
        roster_(mesh, group, ranks, &network),
        hosts_(roster_, network),
        local_(mesh, group, confirm_members(roster_)),
        collectives_(roster_, hosts_, network, local_) {}

  void run(const CollectiveCall& call) override {
    if (call.op != &ir::ops::exchange) return collectives_.run(call);
    Doorbell& bell = local_.self().exchange_bell;
    run_exchange(roster_, bell, call.transfers, [&](bool is_send, int peer) {
      return roster_.is_remote(peer) ? open_flow(roster_, network_, bell, is_send, peer)
                                     : shm::open_flow(local_, is_send, hosts_.place(peer));
    });
  }

 private:
  Network& network_;
  Roster roster_;
  Hosts hosts_;
  shm::Group local_;
  Collectives collectives_;
};

}  // namespace

std::unique_ptr<Transport> connect(Mesh& mesh, Network& network, int group,
                                   const std::vector<int>& ranks) {
  return std::make_unique<GlooTransport>(mesh, network, group, ranks);
}

}  // namespace tarry::backend::gloo
