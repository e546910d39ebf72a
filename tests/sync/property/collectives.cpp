// The steps of a random program that communicate. Only members of the group come here.
#include "tests/support/tensors.h"
#include "tests/sync/property/program.h"

namespace tarry::test {

ReduceOp Program::reduce_op(Group group) {
  if (!sums_are_exact_ && group.size() > 2) {
    return shared_.one_in(4) ? ReduceOp::MAX : ReduceOp::MIN;
  }
  // Mostly one op, since only collectives that have the same one share a bucket.
  if (!shared_.one_in(3)) return ReduceOp::AVG;
  return shared_.among<ReduceOp>({ReduceOp::SUM, ReduceOp::MIN, ReduceOp::MAX});
}

// A tensor of the pool, or one made from it in a dtype that all ranks share.
Tensor Program::operand() {
  Tensor source = any();
  if (!shared_.one_in(3)) return source;
  const auto dtype = shared_.among<ScalarType>({kFloat64, kBFloat16, kFloat16, kInt32, kInt64});
  return (source.sin() * 50).to(dtype);
}

// A result flows on through the pool, or is read at the end, or is dropped.
void Program::keep(const Tensor& result) {
  if (own_.one_in(8)) return;
  if (own_.one_in(4) || result.numel() == 0) {
    results_.push_back(result);
  } else if (result.dtype() == kFloat32 && result.sizes() == pool_[0].sizes()) {
    any() = result;
  } else {
    const Tensor flat = result.flatten().to(kFloat32).sin();
    const int64_t copies = kSide * kSide / flat.numel() + 1;
    const int64_t start = own_.below(copies * flat.numel() - kSide * kSide + 1);
    any() = flat.repeat({copies}).narrow(0, start, kSide * kSide).view({kSide, kSide});
  }
}

void Program::finish(const dist::Work& work) {
  switch (own_.below(16)) {
    case 0: work.synchronize(); break;
    case 1: work.isCompleted(); break;
    case 2:
    case 3:
    case 4: work.wait(); break;
    case 5:
    case 6:
    case 7: unwaited_.push_back(work); break;
    default: break;
  }
}

void Program::collective(Group group) {
  const int root = shared_.below(group.size());
  const ReduceOp op = reduce_op(group);
  const Tensor whole = operand();
  const Tensor part = part_of(whole, shared_);
  // Large enough to fill a bucket, so that some collectives are split off or prefetched.
  const int64_t ballast = seed_ % 16 == 0 ? 1 << 12 : 1;
  const Tensor heavy = whole.expand({ballast, kSide, kSide});
  switch (shared_.below(15)) {
    case 0: keep(dist::all_reduce(heavy, op, group)[own_.below(ballast)]); break;
    case 1: keep(dist::broadcast(part, root, group)); break;
    case 2: keep(dist::reduce(part, root, op, group)); break;
    case 3:
    case 4: keep(dist::all_gather(heavy, group)[own_.below(ballast * group.size())]); break;
    case 5: keep(dist::gather(part, root, group)); break;
    case 6: keep(dist::reduce_scatter(whole, op, group)); break;
    case 7: keep(dist::scatter(whole, root, group)); break;
    case 8: keep(dist::all_to_all(whole, group)); break;
    case 9: {
      // Rank i sends rank j (root + i + 2 j) % 4 rows, which may be none.
      std::vector<int64_t> sent;
      std::vector<int64_t> received;
      int64_t rows = 0;
      for (int peer = 0; peer < group.size(); ++peer) {
        rows += sent.emplace_back((root + group.rank() + 2 * peer) % 4);
        received.push_back((root + peer + 2 * group.rank()) % 4);
      }
      keep(dist::all_to_all(whole.narrow(0, 0, rows), received, sent, group));
      break;
    }
    case 10: keep(dist::all_reduce(part > 0, ReduceOp::MIN, group)); break;
    case 11: {
      // Products and sums of small whole numbers are exact in any order.
      const ReduceOp rare = shared_.among<ReduceOp>(
          {ReduceOp::PRODUCT, ReduceOp::SUM, ReduceOp::premul_sum(own_.number())});
      keep(dist::all_reduce((part.to(kFloat32).sin() * 4).floor(), rare, group));
      break;
    }
    default: keep(dist::all_reduce(part, op, group)); break;
  }
}

void Program::collective_in_place(Group group) {
  const int root = shared_.below(group.size());
  const ReduceOp op = reduce_op(group);
  const Tensor whole = operand();
  const Tensor part = part_of(whole, shared_);
  const int64_t rows = kSide / group.size();
  // It is a part of `whole` whenever both are the same tensor of the pool.
  const Tensor share = any()
                           .to(whole.dtype() == kFloat32 ? kFloat32 : kBool)
                           .to(whole.dtype())
                           .narrow(0, own_.below(kSide - rows + 1), rows);
  switch (shared_.below(16)) {
    case 0: finish(dist::broadcast_(part, root, group)); break;
    case 1: finish(dist::reduce_(part, root, op, group)); break;
    case 2: finish(dist::all_gather_(whole, share, group)); break;
    case 3: finish(dist::gather_(whole, share, root, group)); break;
    case 4: finish(dist::reduce_scatter_(share, whole, op, group)); break;
    case 5: finish(dist::scatter_(share, whole, root, group)); break;
    case 6: finish(dist::all_to_all_(whole, whole.t(), {}, {}, group)); break;
    case 7: dist::barrier(group); break;
    case 8: finish(dist::ibarrier(group)); break;
    default: finish(dist::all_reduce_(part, op, group)); break;
  }
  if (whole.dtype() == kFloat32) return;
  keep(whole);
  keep(share);
}

// From one member to another, and sometimes on from there.
void Program::transfer(Group group) {
  int from = shared_.below(group.size());
  do {
    const int to = (from + 1 + shared_.below(group.size() - 1)) % group.size();
    const Tensor part = part_of(operand(), shared_);
    if (group.rank() == from) send_to(to, part, group);
    if (group.rank() == to) receive_from(from, part, group);
    maybe_read(any(), 8);
    from = to;
  } while (shared_.one_in(2));
}

// Each side picks its own form.
void Program::send_to(int peer, const Tensor& tensor, Group group) {
  if (own_.one_in(2)) {
    dist::send(tensor, peer, group);
  } else {
    finish(dist::isend(tensor, peer, group));
  }
}

void Program::receive_from(int peer, const Tensor& like, Group group) {
  if (own_.one_in(2)) {
    keep(dist::recv(like, peer, group));
  } else {
    finish(dist::irecv(like, peer, group));
    if (like.dtype() != kFloat32) keep(like);
  }
}

void Program::ring(Group group) {
  const int stride = 1 + shared_.below(group.size() - 1);
  const int next = (group.rank() + stride) % group.size();
  const int previous = (group.rank() + group.size() - stride) % group.size();
  const Tensor part = part_of(any(), shared_);
  switch (own_.below(3)) {
    case 0:
      dist::send(part, next, group);
      keep(dist::recv(part, previous, group));
      break;
    case 1: {
      const dist::Work sent = dist::isend(part, next, group);
      maybe_read(any(), 2);
      dist::irecv(part, previous, group);
      sent.wait();
      break;
    }
    default: {
      const Tensor buffer = part.new_empty(part.sizes());
      const dist::Work received = dist::irecv(buffer, previous, group);
      maybe_read(any(), 2);
      finish(dist::isend(part, next, group));
      received.wait();
      keep(buffer);
    }
  }
}

}  // namespace tarry::test
