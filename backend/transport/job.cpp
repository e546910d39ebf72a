#include "backend/transport/job.h"

#include "backend/transport/mesh.h"
#include "backend/transport/shm/shm_transport.h"

namespace tarry::backend {
namespace {

class HostJob final : public Job {
 public:
  explicit HostJob(const Settings& settings) : mesh_(settings) {}

  ControlPlane& control() override { return mesh_; }
  ir::Link link() const override { return shm::kLink; }
  std::unique_ptr<Transport> connect(int group, const std::vector<int>& ranks) override {
    return shm::connect(mesh_, group, ranks);
  }

 private:
  Mesh mesh_;
};

}  // namespace

std::unique_ptr<Job> join_job(const Settings& settings) {
  return std::make_unique<HostJob>(settings);
}

}  // namespace tarry::backend
