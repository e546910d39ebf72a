#include "backend/cuda/nccl/calls.h"

#include "backend/cuda/nccl/library.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::backend::cuda {
namespace {

namespace ops = ir::ops;

ncclDataType_t nccl_type(ScalarType dtype) {
  switch (dtype) {
    case kBool:
    case kUInt8: return ncclUint8;
    case kInt8: return ncclInt8;
    case kInt16: return ncclFloat16;  // NCCL has no such type. It is moved, but never reduced.
    case kInt32: return ncclInt32;
    case kInt64: return ncclInt64;
    case kFloat16: return ncclFloat16;
    case kBFloat16: return ncclBfloat16;
    case kFloat32: return ncclFloat32;
    case kFloat64: return ncclFloat64;
  }
  fail("nccl", "cannot carry dtype {}", static_cast<int>(dtype));
}

ncclRedOp_t nccl_op(const CollectiveCall& call) {
  // A sum of bools would leave bytes above 1.
  const bool is_bool = call.dtype == kBool;
  switch (call.reduction) {
    case ir::Reduction::kAvg: return is_bool ? ncclMax : ncclAvg;
    case ir::Reduction::kProduct: return is_bool ? ncclMin : ncclProd;
    case ir::Reduction::kMin: return ncclMin;
    case ir::Reduction::kMax: return ncclMax;
    default: return is_bool ? ncclMax : ncclSum;
  }
}

// Sends `sent[r]` elements of the input to each rank r, and receives `received[r]` from it, both
// one after another in rank order. The two sides of an empty piece both skip it.
void deal(const CollectiveCall& call, const Route& route, const std::vector<int64_t>& sent,
          const std::vector<int64_t>& received) {
  const ncclDataType_t type = nccl_type(call.dtype);
  const std::byte* input = call.segments[0].input;
  std::byte* output = call.segments[0].output;
  for (int peer = 0; peer < route.size; ++peer) {
    if (sent[peer] > 0) {
      check(ncclSend(input, sent[peer], type, peer, route.communicator, route.stream), "ncclSend");
      input += sent[peer] * elementSize(call.dtype);
    }
    if (received[peer] > 0) {
      check(ncclRecv(output, received[peer], type, peer, route.communicator, route.stream),
            "ncclRecv");
      output += received[peer] * elementSize(call.dtype);
    }
  }
}

void gather_or_scatter(const CollectiveCall& call, const Route& route) {
  const int64_t count = call.segments[0].count;
  const std::vector<int64_t> with_all(route.size, route.rank == call.root ? count : 0);
  std::vector<int64_t> with_root(route.size);
  with_root[call.root] = count;
  call.op == &ops::gather ? deal(call, route, with_root, with_all)
                          : deal(call, route, with_all, with_root);
}

void call_on(const Segment& segment, const CollectiveCall& call, const Route& route) {
  const auto& [in, out, count] = segment;
  const ncclDataType_t type = nccl_type(call.dtype);
  const ncclRedOp_t op = nccl_op(call);
  ncclComm_t on = route.communicator;
  if (call.op == &ops::all_reduce) {
    check(ncclAllReduce(in, out, count, type, op, on, route.stream), "ncclAllReduce");
  } else if (call.op == &ops::broadcast) {
    check(ncclBroadcast(in, out, count, type, call.root, on, route.stream), "ncclBroadcast");
  } else if (call.op == &ops::reduce) {
    check(ncclReduce(in, out, count, type, op, call.root, on, route.stream), "ncclReduce");
  } else if (call.op == &ops::all_gather) {
    check(ncclAllGather(in, out, count, type, on, route.stream), "ncclAllGather");
  } else if (call.op == &ops::reduce_scatter) {
    check(ncclReduceScatter(in, out, count, type, op, on, route.stream), "ncclReduceScatter");
  } else {
    fail(call.op->name, "NCCL has no call for this op");
  }
}

}  // namespace

void call_nccl(const CollectiveCall& call, const Route& route) {
  if (call.op == &ops::all_to_all) return deal(call, route, call.send_counts, call.receive_counts);
  if (call.op == &ops::gather || call.op == &ops::scatter) return gather_or_scatter(call, route);
  for (const Segment& segment : call.segments) call_on(segment, call, route);
}

// As bytes, so that two sides which disagree only about the dtype move the same amount.
void call_nccl(const Transfer& transfer, const Route& route) {
  const int64_t bytes = transfer.type.bytes();
  const int peer = 1 - route.rank;
  if (transfer.is_send) {
    check(ncclSend(transfer.data, bytes, ncclUint8, peer, route.communicator, route.stream),
          "ncclSend");
  } else {
    check(ncclRecv(transfer.data, bytes, ncclUint8, peer, route.communicator, route.stream),
          "ncclRecv");
  }
}

}  // namespace tarry::backend::cuda
