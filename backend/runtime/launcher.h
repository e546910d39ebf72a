// Launches collectives on their groups' comm streams, and stops them all when the job fails.
#pragma once

#include "backend/communicator.h"
#include "backend/runtime/agreement.h"
#include "backend/runtime/collective_call.h"
#include "backend/runtime/run.h"

namespace tarry::backend {

struct Launched {
  const Stream* stream = nullptr;
  EventPtr done = nullptr;
  Traffic traffic = {};
};

// Only the thread that is walking a plan calls it, except where noted.
class Launcher {
 public:
  explicit Launcher(Progress& progress) : progress_(progress) {}

  // Any thread. All groups share one control plane, which must outlive this.
  void add_group(ControlPlane& control, int id, const std::vector<int>& ranks,
                 Agreement::Rules rules, Noticeboard* board);
  // Any thread. Comes before the group's first collective on that device.
  void connect(int id, Device& device, std::unique_ptr<Communicator> communicator);

  Agreement& agreement(int id);

  // Launches the collectives of `slots` as one, behind the work on `compute`, which has reached
  // the node `point`. If that is the caller's stream, they run there and then.
  Launched launch(const std::shared_ptr<Run>& run, const std::vector<int32_t>& slots,
                  ir::NodeId point, Stream& compute);

  // Lets earlier launches finish, then fails the job at this slot. Nothing is launched after this.
  void abort(const std::string& reason, Run& run, int32_t slot);
  // Any thread. Null unless this rank has given up on collectives.
  FaultPtr failure() const;

 private:
  // One group on one device.
  struct Port {
    Device& device;
    std::unique_ptr<Communicator> communicator;
    // Sends wait for their receiver, so they have a stream apart. Both are made on first use.
    std::unique_ptr<Stream> collective_stream = nullptr;
    std::unique_ptr<Stream> exchange_stream = nullptr;
  };

  Port& port(int id, const Device& device);
  static Stream& stream_for(Port& port, const ir::Node& start, Stream& compute);
  int own_rank(int id) const;
  std::optional<std::string> veto(Run& run, const std::vector<int32_t>& slots, ir::NodeId point);
  FaultPtr fail_job(const std::string& reason, Run& run, int32_t slot);

  Progress& progress_;

  mutable std::mutex mutex_;
  ControlPlane* control_ = nullptr;
  FaultPtr failure_;
  std::map<int, Agreement> agreements_;
  std::map<int, int> own_ranks_;  // Within each group.
  // Last, since its streams finish their work as they go.
  std::map<std::pair<int, const Device*>, Port> ports_;
};

}  // namespace tarry::backend
