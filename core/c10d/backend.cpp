// Each call checks all that it can before it issues anything, since a collective cannot be taken
// back. Lists go through one stacked tensor.
#include <tarry/c10d/backend.h>
#include <tarry/distributed/in_place.h>
#include <tarry/execution.h>
#include <tarry/reductions.h>
#include <tarry/shape.h>

#include <algorithm>
#include <climits>
#include <numeric>

#include "core/distributed/member.h"
#include "core/ops/compose.h"
#include "core/record/record.h"

namespace c10d {
namespace {

namespace dist = tarry::distributed;
using tarry::fail;
using tarry::Tensor;
using tarry::TensorList;
using tarry::core::array_of;
using tarry::core::call_name;
using tarry::core::describe;
using tarry::core::Member;
using Tensors = Backend::Tensors;
using WorkPtr = Backend::WorkPtr;
using Parts = std::vector<dist::Work>;

template <typename Options>
WorkPtr work_of(Parts parts, Tensors outputs, const Options& options) {
  auto work = std::make_shared<Work>(std::move(parts), std::move(outputs), options.timeout);
  if (!options.asyncOp) work->wait();
  return work;
}

void expect_count(size_t count, size_t expected, const char* items) {
  if (count != expected) fail(call_name(), "got {} {}, but needs {}", count, items, expected);
}

template <typename Item>
const Item& only(const std::vector<Item>& list, const char* items) {
  expect_count(list.size(), 1, items);
  return list[0];
}

const Tensor& first(const Tensors& tensors) {
  if (tensors.empty()) fail(call_name(), "needs at least one tensor");
  return tensors[0];
}

void expect_same_kind(const Tensor& tensor, const Tensor& model) {
  tarry::core::check_same_dtype(model, tensor);
  tarry::core::check_same_device(array_of(model), array_of(tensor));
}

void expect_alike(TensorList tensors, const Tensor& model) {
  for (const Tensor& tensor : tensors) {
    expect_same_kind(tensor, model);
    if (tensor.sizes() == model.sizes()) continue;
    fail(call_name(), "got {} and {}, but they must have one shape", describe(model),
         describe(tensor));
  }
}

void expect_writable(TensorList tensors) {
  for (const Tensor& tensor : tensors) tarry::core::check_writable(array_of(tensor));
}

void expect_pieces(const Tensor& whole, const Tensor& piece, int count) {
  expect_same_kind(whole, piece);
  if (whole.numel() == piece.numel() * count) return;
  fail(call_name(), "{} does not have the elements of {} pieces of {}", describe(whole), count,
       describe(piece));
}

// A rank's pieces for, or from, each member. Only the root has them.
const Tensors& list_of_root(const std::vector<Tensors>& lists, const Tensor& piece,
                            const Member& member, bool is_root) {
  static const Tensors none;
  expect_count(lists.size(), is_root ? 1 : 0, is_root ? "lists" : "lists off the root");
  if (!is_root) return none;
  expect_count(lists[0].size(), member.size(), "tensors in the list");
  expect_alike(lists[0], piece);
  return lists[0];
}

// Out of range stays out of range.
int rank_of(int64_t root) { return static_cast<int>(std::clamp<int64_t>(root, INT_MIN, INT_MAX)); }

// Autograd does not see it.
void write(const Tensor& target, const Tensor& source) {
  tarry::core::assign(array_of(target), array_of(source.detach().reshape(target.sizes())));
}

void write_each(TensorList targets, const Tensor& stacked) {
  for (size_t i = 0; i < targets.size(); ++i) write(targets[i], stacked[static_cast<int64_t>(i)]);
}

Tensor stacked(Tensors pieces) {
  for (Tensor& piece : pieces) piece = piece.detach();
  return stack(pieces);
}

Tensor room_for_all(const Tensor& piece, const Member& member) {
  return piece.new_empty(member.stacked(piece.sizes()));
}

Tensor combined(const Tensors& tensors, ReduceOp op) {
  const Tensor all = stacked(tensors);
  const tarry::ScalarType dtype = all.scalar_type();
  switch (op) {
    case ReduceOp::MIN: return all.amin(0);
    case ReduceOp::MAX: return all.amax(0);
    case ReduceOp::PRODUCT: return all.prod(0).to(dtype);
    case ReduceOp::AVG: return all.mean(0);
    default: return all.sum(0).to(dtype);
  }
}

Tensors flattened(const std::vector<Tensors>& lists) {
  Tensors all;
  for (const Tensors& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

// One broadcast from each member.
Parts gather_uneven(const Tensors& outputs, const Tensor& input, dist::ProcessGroup group) {
  for (const Tensor& output : outputs) expect_same_kind(output, input);
  expect_alike(outputs[group.rank()], input);
  write(outputs[group.rank()], input);
  Parts parts;
  for (int root = 0; root < group.size(); ++root) {
    parts.push_back(dist::broadcast_(outputs[root], root, group));
  }
  return parts;
}

// An empty tensor whose shape holds the tag goes first. The transport compares the types of a send
// and its receive, so no value has to be read.
template <typename Transfer>
WorkPtr transfer(Transfer issue, const Tensors& tensors, int peer, int tag,
                 dist::ProcessGroup group) {
  const Tensor& tensor = only(tensors, "tensors");
  if (tag < 0) fail(call_name(), "the tag is {}, but must be at least 0", tag);
  const Tensor label = tensor.new_empty({0, tag}, tarry::kUInt8);
  Parts parts;
  if (tag > 0) parts.push_back(issue(label, peer, group));
  parts.push_back(issue(tensor, peer, group));
  return work_of(std::move(parts), tensors, AllgatherOptions());
}

}  // namespace

Backend::Backend(int rank, int size) : rank_(rank), size_(size) {
  if (rank < 0 || rank >= size) fail("ProcessGroup", "there is no rank {} among {}", rank, size);
}

void Backend::attach(std::string name, dist::ProcessGroup group) {
  name_ = std::move(name);
  group_ = group;
}

dist::ProcessGroup Backend::native() const {
  if (!group_) fail(call_name(), "the ProcessGroup has no backend; call setBackend() first");
  return *group_;
}

WorkPtr Backend::broadcast(const Tensors& tensors, const BroadcastOptions& options) {
  TARRY_CALL("broadcast");
  expect_alike(tensors, first(tensors));
  if (options.rootTensor < 0 || options.rootTensor >= std::ssize(tensors)) {
    fail(call_name(), "rootTensor is {}, but there are {}", options.rootTensor, tensors.size());
  }
  if (tensors.size() > 1) expect_writable(tensors);
  const Tensor& source = tensors[options.rootTensor];
  const dist::Work part = dist::broadcast_(source, rank_of(options.rootRank), native());
  for (const Tensor& tensor : tensors) {
    if (&tensor != &source) write(tensor, source);
  }
  return work_of({part}, tensors, options);
}

WorkPtr Backend::allreduce(const Tensors& tensors, const AllreduceOptions& options) {
  TARRY_CALL("allreduce");
  expect_alike(tensors, first(tensors));
  expect_writable(tensors);
  const Tensor total = tensors.size() == 1 ? tensors[0] : combined(tensors, options.reduceOp);
  const dist::Work part = dist::all_reduce_(total, options.reduceOp, native());
  for (const Tensor& tensor : tensors) {
    if (!tensor.is_same(total)) write(tensor, total);
  }
  return work_of({part}, tensors, options);
}

WorkPtr Backend::allgather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                           const AllgatherOptions& options) {
  TARRY_CALL("allgather");
  expect_alike(inputs, first(inputs));
  expect_count(outputs.size(), inputs.size(), "lists of outputs");
  for (const Tensors& list : outputs) expect_count(list.size(), size_ * inputs.size(), "outputs");
  const Tensors all = flattened(outputs);
  expect_writable(all);
  const auto is_even = [&](const Tensor& output) { return output.sizes() == all[0].sizes(); };
  if (inputs.size() == 1 && !std::ranges::all_of(all, is_even)) {
    return work_of(gather_uneven(all, inputs[0], native()), all, options);
  }

  expect_alike(all, inputs[0]);
  const Tensor own = inputs.size() == 1 ? inputs[0].detach().unsqueeze(0) : stacked(inputs);
  const Tensor gathered = room_for_all(own, Member(native()));
  const dist::Work part = dist::all_gather_(gathered, own, native());
  for (const Tensors& list : outputs) write_each(list, gathered.flatten(0, 1));
  return work_of({part}, all, options);
}

WorkPtr Backend::reduce(const Tensors& tensors, const ReduceOptions& options) {
  TARRY_CALL("reduce");
  if (options.rootTensor != 0)
    fail(call_name(), "rootTensor is {}, but must be 0", options.rootTensor);
  const Tensor& tensor = only(tensors, "tensors");
  return work_of({dist::reduce_(tensor, rank_of(options.rootRank), options.reduceOp, native())},
                 tensors, options);
}

WorkPtr Backend::gather(const std::vector<Tensors>& outputs, const Tensors& inputs,
                        const GatherOptions& options) {
  TARRY_CALL("gather");
  const Member member(native());
  const int root = rank_of(options.rootRank);
  const Tensor& input = only(inputs, "inputs");
  const Tensors& targets = list_of_root(outputs, input, member, member.is_root(root));
  expect_writable(targets);
  const Tensor gathered = targets.empty() ? Tensor() : room_for_all(input, member);
  const dist::Work part = dist::gather_(gathered, input, root, native());
  write_each(targets, gathered);
  return work_of({part}, targets, options);
}

WorkPtr Backend::scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                         const ScatterOptions& options) {
  TARRY_CALL("scatter");
  const Member member(native());
  const int root = rank_of(options.rootRank);
  const Tensor& output = only(outputs, "outputs");
  const Tensors& pieces = list_of_root(inputs, output, member, member.is_root(root));
  const Tensor whole = pieces.empty() ? Tensor() : stacked(pieces);
  return work_of({dist::scatter_(output, whole, root, native())}, outputs, options);
}

WorkPtr Backend::reduce_scatter(const Tensors& outputs, const std::vector<Tensors>& inputs,
                                const ReduceScatterOptions& options) {
  TARRY_CALL("reduce_scatter");
  const Tensor& output = only(outputs, "outputs");
  const Tensors& pieces = list_of_root(inputs, output, Member(native()), /*is_root=*/true);
  return _reduce_scatter_base(output, stacked(pieces), options);
}

WorkPtr Backend::alltoall(const Tensors& outputs, const Tensors& inputs,
                          const AllToAllOptions& options) {
  TARRY_CALL("alltoall");
  expect_count(inputs.size(), size_, "inputs");
  expect_count(outputs.size(), size_, "outputs");
  expect_writable(outputs);
  Tensors pieces;
  std::vector<int64_t> sent;
  std::vector<int64_t> received;
  for (int peer = 0; peer < size_; ++peer) {
    expect_same_kind(inputs[peer], inputs[0]);
    expect_same_kind(outputs[peer], inputs[0]);
    pieces.push_back(inputs[peer].detach().reshape({-1}));
    sent.push_back(inputs[peer].numel());
    received.push_back(outputs[peer].numel());
  }
  const Tensor whole = pieces[0].new_empty({std::reduce(received.begin(), received.end())});
  const dist::Work part = dist::all_to_all_(whole, cat(pieces), received, sent, native());
  pieces = whole.split_with_sizes(received);
  for (int peer = 0; peer < size_; ++peer) write(outputs[peer], pieces[peer]);
  return work_of({part}, outputs, options);
}

WorkPtr Backend::_allgather_base(const Tensor& output, const Tensor& input,
                                 const AllgatherOptions& options) {
  TARRY_CALL("_allgather_base");
  return allgather_into_tensor_coalesced({output}, {input}, options);
}

WorkPtr Backend::_reduce_scatter_base(const Tensor& output, const Tensor& input,
                                      const ReduceScatterOptions& options) {
  TARRY_CALL("_reduce_scatter_base");
  return reduce_scatter_tensor_coalesced({output}, {input}, options);
}

WorkPtr Backend::alltoall_base(const Tensor& output, const Tensor& input,
                               const std::vector<int64_t>& output_split_sizes,
                               const std::vector<int64_t>& input_split_sizes,
                               const AllToAllOptions& options) {
  TARRY_CALL("alltoall_base");
  return work_of(
      {dist::all_to_all_(output, input, output_split_sizes, input_split_sizes, native())}, {output},
      options);
}

WorkPtr Backend::allreduce_coalesced(const Tensors& tensors,
                                     const AllreduceCoalescedOptions& options) {
  TARRY_CALL("allreduce_coalesced");
  first(tensors);
  expect_writable(tensors);
  Parts parts;
  for (const Tensor& each : tensors)
    parts.push_back(dist::all_reduce_(each, options.reduceOp, native()));
  return work_of(std::move(parts), tensors, options);
}

WorkPtr Backend::allgather_coalesced(const std::vector<Tensors>& outputs, const Tensors& inputs,
                                     const AllgatherOptions& options) {
  TARRY_CALL("allgather_coalesced");
  first(inputs);
  expect_count(outputs.size(), size_, "lists of outputs");
  for (const Tensors& list : outputs) {
    expect_count(list.size(), inputs.size(), "outputs");
    expect_writable(list);
    for (size_t i = 0; i < inputs.size(); ++i) expect_alike(list[i], inputs[i]);
  }
  Parts parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor gathered = room_for_all(inputs[i], Member(native()));
    parts.push_back(dist::all_gather_(gathered, inputs[i], native()));
    for (int peer = 0; peer < size_; ++peer) write(outputs[peer][i], gathered[peer]);
  }
  return work_of(std::move(parts), flattened(outputs), options);
}

WorkPtr Backend::allgather_into_tensor_coalesced(const Tensors& outputs, const Tensors& inputs,
                                                 const AllgatherOptions& options) {
  TARRY_CALL("allgather_into_tensor_coalesced");
  expect_count(outputs.size(), inputs.size(), "outputs");
  expect_writable(outputs);
  for (size_t i = 0; i < inputs.size(); ++i) expect_pieces(outputs[i], inputs[i], size_);
  Parts parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor gathered = room_for_all(inputs[i], Member(native()));
    parts.push_back(dist::all_gather_(gathered, inputs[i], native()));
    write(outputs[i], gathered);
  }
  return work_of(std::move(parts), outputs, options);
}

WorkPtr Backend::reduce_scatter_tensor_coalesced(const Tensors& outputs, const Tensors& inputs,
                                                 const ReduceScatterOptions& options) {
  TARRY_CALL("reduce_scatter_tensor_coalesced");
  expect_count(outputs.size(), inputs.size(), "outputs");
  expect_writable(outputs);
  for (size_t i = 0; i < inputs.size(); ++i) expect_pieces(inputs[i], outputs[i], size_);
  Parts parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor whole = inputs[i].detach().reshape(Member(native()).stacked(outputs[i].sizes()));
    parts.push_back(dist::reduce_scatter_(outputs[i], whole, options.reduceOp, native()));
  }
  return work_of(std::move(parts), outputs, options);
}

WorkPtr Backend::send(const Tensors& tensors, int peer, int tag) {
  TARRY_CALL("send");
  return transfer(dist::isend, tensors, peer, tag, native());
}

WorkPtr Backend::recv(const Tensors& tensors, int peer, int tag) {
  TARRY_CALL("recv");
  expect_writable(tensors);
  return transfer(dist::irecv, tensors, peer, tag, native());
}

WorkPtr Backend::barrier(const BarrierOptions& options) {
  TARRY_CALL("barrier");
  return work_of({dist::ibarrier(native())}, {}, options);
}

void Backend::monitoredBarrier(const BarrierOptions& options, bool /*wait_all_ranks*/) {
  TARRY_CALL("monitoredBarrier");
  barrier(options)->wait();
}

void Backend::abort() { dist::abort("the program called abort() on a process group"); }

void Backend::shutdown() {
  TARRY_CALL("shutdown");
  tarry::synchronize();
}

}  // namespace c10d
