// The collectives of a c10d group. They are those of <tarry/distributed/in_place.h>, so they only
// record, and the compiler buckets them.
//
//   for (tarry::Tensor& p : model->parameters()) {
//     std::vector<tarry::Tensor> tensors = {p.grad()};
//     group->allreduce(tensors, {c10d::ReduceOp::AVG})->wait();
//   }
#pragma once

#include <tarry/distributed/process_group.h>
#include <tarry/distributed/reduce_op.h>
#include <tarry/distributed/work.h>
#include <tarry/tensor.h>

namespace c10d {

using tarry::distributed::ReduceOp;

inline ReduceOp makePreMulSum(const tarry::Scalar& factor) { return ReduceOp::premul_sum(factor); }
inline ReduceOp makeNCCLPreMulSum(const tarry::Scalar& factor) { return makePreMulSum(factor); }

inline constexpr std::chrono::milliseconds kUnsetTimeout{-1};

// A `timeout` makes Work::wait() block, so as to keep it, and thus ends a bucket. Without `asyncOp`
// the call waits before it returns.

struct BroadcastOptions {
  int64_t rootRank = 0;
  int64_t rootTensor = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  bool asyncOp = true;
};

struct AllreduceOptions {
  ReduceOp reduceOp = ReduceOp::SUM;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  bool asyncOp = true;
};
struct AllreduceCoalescedOptions : AllreduceOptions {};
using ReduceScatterOptions = AllreduceOptions;

struct ReduceOptions {
  ReduceOp reduceOp = ReduceOp::SUM;
  int64_t rootRank = 0;
  int64_t rootTensor = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  bool asyncOp = true;
};

struct AllgatherOptions {
  std::chrono::milliseconds timeout = kUnsetTimeout;
  bool asyncOp = true;
};
using AllToAllOptions = AllgatherOptions;

struct GatherOptions {
  int64_t rootRank = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  bool asyncOp = true;
};
using ScatterOptions = GatherOptions;

// A barrier is the host's, so its devices make no difference.
struct BarrierOptions {
  std::vector<int64_t> device_ids = {};
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::optional<tarry::Device> device = std::nullopt;
  bool asyncOp = true;
};

// As tarry::distributed::Work: wait() only orders, unless it has a timeout or is a barrier's.
class Work {
 public:
  Work(std::vector<tarry::distributed::Work> parts, std::vector<tarry::Tensor> outputs,
       std::chrono::milliseconds timeout)
      : parts_(std::move(parts)), outputs_(std::move(outputs)), timeout_(timeout) {}

  bool wait(std::chrono::milliseconds timeout = {});
  void synchronize();
  bool isCompleted();
  // These block, as synchronize() does, but do not throw.
  std::exception_ptr exception();
  bool isSuccess() { return exception() == nullptr; }
  // The tensors that the call writes.
  std::vector<tarry::Tensor> result() const { return outputs_; }

 private:
  std::vector<tarry::distributed::Work> parts_;
  std::vector<tarry::Tensor> outputs_;
  std::chrono::milliseconds timeout_;
};

class Backend {
 public:
  using Tensor = tarry::Tensor;
  using Tensors = std::vector<Tensor>;
  using Work = c10d::Work;
  using WorkPtr = std::shared_ptr<Work>;

  struct Options {
    static constexpr std::chrono::milliseconds kDefaultTimeout = std::chrono::minutes(30);

    explicit Options(std::string name, std::chrono::milliseconds limit = kDefaultTimeout)
        : timeout(limit), backend(std::move(name)) {}

    // The first group's is the job's, unless TARRY_TIMEOUT is set.
    std::chrono::milliseconds timeout;
    // The rest only describe the group.
    std::string backend;
    std::string group_name;
    std::string group_desc;
    std::vector<uint64_t> global_ranks_in_group;
  };

  virtual ~Backend() = default;

  int getRank() const { return rank_; }
  int getSize() const { return size_; }
  std::string getBackendName() const { return name_; }
  // The same group, for the calls of tarry::distributed. Not in LibTorch.
  tarry::distributed::ProcessGroup native() const;

  // Several tensors in one call to these three stand for several devices of a rank.
  WorkPtr broadcast(const Tensors& tensors, const BroadcastOptions& options = {});
  WorkPtr allreduce(const Tensors& tensors, const AllreduceOptions& options = {});
  // With one input, the members' sizes may differ.
  WorkPtr allgather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                    const AllgatherOptions& options = {});

  // These take one tensor, or one list with a tensor for each member. The list of a gather or a
  // scatter is the root's alone.
  WorkPtr reduce(const Tensors& tensors, const ReduceOptions& options = {});
  WorkPtr gather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                 const GatherOptions& options = {});
  WorkPtr scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                  const ScatterOptions& options = {});
  WorkPtr reduce_scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                         const ReduceScatterOptions& options = {});
  WorkPtr alltoall(const Tensors& outputs, const Tensors& inputs,
                   const AllToAllOptions& options = {});

  // In these, one tensor holds the members' pieces in turn.
  WorkPtr _allgather_base(const Tensor& output, const Tensor& input,
                          const AllgatherOptions& options = {});
  WorkPtr _reduce_scatter_base(const Tensor& output, const Tensor& input,
                               const ReduceScatterOptions& options = {});
  WorkPtr alltoall_base(const Tensor& output, const Tensor& input,
                        const std::vector<int64_t>& output_split_sizes,
                        const std::vector<int64_t>& input_split_sizes,
                        const AllToAllOptions& options = {});

  // One collective for each input.
  WorkPtr allreduce_coalesced(const Tensors& tensors,
                              const AllreduceCoalescedOptions& options = {});
  // `outputs` goes by member, then by input.
  WorkPtr allgather_coalesced(const std::vector<Tensors>& outputs, const Tensors& inputs,
                              const AllgatherOptions& options = {});
  WorkPtr allgather_into_tensor_coalesced(const Tensors& outputs, const Tensors& inputs,
                                          const AllgatherOptions& options = {});
  WorkPtr reduce_scatter_tensor_coalesced(const Tensors& outputs, const Tensors& inputs,
                                          const ReduceScatterOptions& options = {});

  // Between two ranks, sends and receives pair up in order. A pair whose tags differ fails the job.
  WorkPtr send(const Tensors& tensors, int peer, int tag);
  WorkPtr recv(const Tensors& tensors, int peer, int tag);

  WorkPtr barrier(const BarrierOptions& options = {});
  void monitoredBarrier(const BarrierOptions& options = {}, bool wait_all_ranks = false);

  // Fails the job on every rank.
  void abort();
  // Waits for all work. The group itself lasts until the process exits.
  void shutdown();

 protected:
  Backend(int rank, int size);
  void attach(std::string name, tarry::distributed::ProcessGroup group);

 private:
  int rank_;
  int size_;
  std::string name_ = "undefined";
  std::optional<tarry::distributed::ProcessGroup> group_;
};

}  // namespace c10d
