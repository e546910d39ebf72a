#include "backend/transport/shm/shm_transport.h"

#include <tarry/error.h>

#include "backend/transport/shm/collectives.h"
#include "backend/transport/shm/exchange.h"
#include "ir/ops/ops.h"

namespace tarry::backend::shm {
namespace {

class ShmTransport final : public Transport {
 public:
  ShmTransport(Mesh& mesh, int group, const std::vector<int>& ranks)
      : mesh_(mesh), group_(mesh, group, ranks), collectives_(group_) {}

  void run(const CollectiveCall& call) override {
    if (is_broken_) throw Error(*mesh_.failure());
    try {
      if (call.op == &ir::ops::exchange) {
        run_exchange(group_, call.transfers);
      } else {
        collectives_.run(call);
      }
    } catch (const std::exception& error) {
      mesh_.fail(error.what());
      is_broken_ = true;
      throw;
    }
  }

 private:
  Mesh& mesh_;
  Group group_;
  Collectives collectives_;
  std::atomic<bool> is_broken_ = false;  // A call stopped half way, so the members are out of step.
};

}  // namespace

std::unique_ptr<Transport> connect(Mesh& mesh, int group, const std::vector<int>& ranks) {
  try {
    return std::make_unique<ShmTransport>(mesh, group, ranks);
  } catch (const std::exception& error) {
    mesh.fail(error.what());  // The other members would wait for this one.
    throw;
  }
}

}  // namespace tarry::backend::shm
