// Shorthand for tests of distributed tensors.
#pragma once

#include <random>

#include "tests/support/tensors.h"

namespace tarry::test {

// All ranks, in a row.
inline dist::DeviceMesh row() { return dist::DeviceMesh({dist::init_process_group().size()}); }

inline Tensor spread(const Tensor& whole, const dist::Placement& placement) {
  return dist::distribute_tensor(whole, row(), {placement}, std::nullopt);
}
inline Tensor S(const Tensor& whole) { return spread(whole, dist::Shard(0)); }
inline Tensor S(std::initializer_list<double> whole) { return S(of(whole)); }
inline Tensor R(const Values& whole) { return spread(of(whole), dist::Replicate()); }
// A pending sum of two ranks' shares.
inline Tensor P(const Values& first, const Values& second) {
  return dist::from_local(of(rank() == 0 ? first : second), row(), {dist::Partial()});
}

// Makes the same choices on every rank.
class RandomPlacer {
 public:
  explicit RandomPlacer(const dist::DeviceMesh& mesh) : mesh_(mesh) {
    if (const char* seed = std::getenv("TARRY_TEST_SEED")) random_.seed(std::stoull(seed));
  }

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  dist::Placements placements_for(IntArrayRef sizes, dist::ReduceOp::RedOpType op = ReduceOp::SUM) {
    dist::Placements all;
    for (int64_t axis = 0; axis < mesh_.ndim(); ++axis) {
      const int64_t kind = below(sizes.empty() ? 2 : 6);
      if (kind < 2) {
        all.push_back(kind == 0 ? dist::Placement() : dist::Partial(op));
        continue;
      }
      dist::Shard shard(below(std::ssize(sizes)));
      const auto cuts_it = [&](const auto& other) {
        return other.is_shard() && other.dim == shard.dim;
      };
      if (kind == 2 && std::ranges::none_of(all, cuts_it)) {
        shard.lengths.resize(mesh_.size(axis));
        for (int64_t i = 0; i < sizes[shard.dim]; ++i) ++shard.lengths[below(mesh_.size(axis))];
      }
      all.push_back(shard);
    }
    return all;
  }

  // Shares differ by whole numbers or in sign, so those of small, round values combine exactly.
  Tensor place(const Tensor& whole) {
    constexpr std::array kOps{ReduceOp::AVG, ReduceOp::MIN, ReduceOp::MAX, ReduceOp::PRODUCT};
    const bool is_wide = whole.dtype() == kFloat32 || whole.dtype() == kFloat64;
    const auto op = is_wide && below(3) == 0 ? kOps[below(kOps.size())] : ReduceOp::SUM;
    const dist::Placements chosen = placements_for(whole.sizes(), op);
    Tensor tensor = dist::distribute_tensor(whole, mesh_, chosen, std::nullopt);
    if (whole.dtype() == kBool || whole.dtype() == kBFloat16) return tensor;
    for (int64_t axis = 0; axis < mesh_.ndim(); ++axis) {
      if (chosen[axis].is_partial())
        vary(dist::to_local(tensor), op, mesh_.coordinate()[axis], mesh_.size(axis));
    }
    return tensor;
  }

 private:
  static void vary(const Tensor& share, dist::ReduceOp::RedOpType op, int64_t place,
                   int64_t count) {
    if (op == ReduceOp::PRODUCT) {
      if (count > 1 && place < 2) share.neg_();
    } else if (op == ReduceOp::MIN || op == ReduceOp::MAX) {
      share.add_((count - 1 - place) * (op == ReduceOp::MIN ? 1 : -1));
    } else {
      share.add_(place == 0 ? 1 - count : 1);
    }
  }

  dist::DeviceMesh mesh_;
  std::mt19937_64 random_;
};

}  // namespace tarry::test
