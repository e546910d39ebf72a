#include "backend/transport/shm/shm_transport.h"

#include "backend/transport/shm/board.h"
#include "backend/transport/shm/collectives.h"
#include "backend/transport/shm/pipe_flow.h"
#include "ir/ops/ops.h"

namespace tarry::backend::shm {
namespace {

class ShmTransport final : public Transport {
 public:
  ShmTransport(Mesh& mesh, int group, const std::vector<int>& ranks)
      : group_(mesh, group, ranks), collectives_(group_) {}

  void run(const CollectiveCall& call) override {
    if (call.op != &ir::ops::exchange) return collectives_.run(call);
    run_exchange(group_.roster(), group_.self().exchange_bell, call.transfers,
                 [this](bool is_send, int peer) { return open_flow(group_, is_send, peer); });
  }

  Noticeboard* noticeboard() override { return &board_; }

 private:
  Group group_;
  Collectives collectives_;
  Board board_{group_};
};

}  // namespace

std::unique_ptr<Transport> connect(Mesh& mesh, int group, const std::vector<int>& ranks) {
  return std::make_unique<ShmTransport>(mesh, group, ranks);
}

}  // namespace tarry::backend::shm
