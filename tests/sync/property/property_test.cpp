// Random programs must read the same bits lazily as with TARRY_EAGER=1.
// TARRY_TEST_PROGRAMS sets how many are tried.
#include <fmt/core.h>

#include <cstdlib>
#include <random>
#include <sstream>

#include "tests/support/tensors.h"

namespace tarry {
namespace {

// Every tensor in the pool has this shape, and may be any kind of view.
constexpr int64_t kSide = 6;

class Program {
 public:
  Program(unsigned seed, std::vector<dist::ProcessGroup> groups)
      : seed_(seed), shared_(seed), own_(seed * 31 + test::rank() + 1), groups_(std::move(groups)) {
    manual_seed(own_());
    for (int i = 0; i < 6; ++i) pool_.push_back(randn({kSide, kSide}));
    // Large enough to fill a bucket, so that some collectives are split off or prefetched.
    ballast_ = seed % 8 == 0 ? 1 << 14 : 1;
  }

  void run() {
    for (int step = 0; step < 40; ++step) {
      // All ranks make the same collectives, but each has its own dataflow, reads and flushes.
      if (shared_() % 2 == 0) collective();
      for (unsigned i = own_() % 3; i > 0; --i) local_op();
      if (own_() % 12 == 0) read(part_of(any(), own_));
      if (own_() % 40 == 0) flush();
    }
    for (const Tensor& tensor : pool_) read(tensor);
  }

 private:
  Tensor& any() { return pool_[own_() % pool_.size()]; }
  double number() { return static_cast<double>(own_() % 9) / 4 - 1; }

  // The generator that picks the shape may be the shared one. The place is always this rank's.
  Tensor part_of(const Tensor& tensor, std::mt19937& shape) {
    switch (shape() % 5) {
      case 0: return tensor[static_cast<int64_t>(own_() % kSide)];
      case 1: return tensor.select(1, static_cast<int64_t>(own_() % kSide));
      case 2: return tensor.narrow(1, static_cast<int64_t>(own_() % 4), 3);
      case 3: return tensor.slice(1, static_cast<int64_t>(own_() % 2), kSide, 2);
      default: return tensor;
    }
  }

  void local_op() {
    const Tensor a = any();
    const Tensor b = any();
    const auto row = static_cast<int64_t>(own_() % kSide);
    switch (own_() % 14) {
      case 0: any() = a.t(); break;
      case 1: any() = a.clone(); break;
      case 2: any() = (a * number() + b).tanh(); break;
      case 3: any() = a.mm(b).sin(); break;
      case 4: any() = where(a > b, a, b[row] - number()); break;
      case 5: any() = a - b.mean(0); break;
      case 6: any() = a.to(kBFloat16).mul(number()).to(kFloat32); break;
      case 7: any() = cat({a.narrow(0, 0, 2), b.narrow(0, 2, 4)}); break;
      case 8: any() = a.index_select(0, b.argmax(1)).softmax(1); break;
      case 9: part_of(a, own_).fill_(number()); break;
      case 10: part_of(a, own_).mul_(number()).add_(1); break;
      case 11: a.add_(b.clone()).cos_(); break;
      case 12: a[row].copy_(b.select(1, row).clone()); break;
      default: a.scatter_add_(1, b.argmin(1, true), rand({kSide, 1})); break;
    }
  }

  void collective() {
    const dist::ProcessGroup group = groups_[shared_() % groups_.size()];
    const int root = static_cast<int>(shared_() % group.size());
    // The order in which NCCL adds more than two numbers depends on their place in a bucket.
    const auto usual = test::on_gpu() && group.size() > 2 ? ReduceOp::MIN : ReduceOp::AVG;
    const ReduceOp op = shared_() % 4 == 0 ? ReduceOp::MAX : usual;
    const unsigned kind = shared_() % 14;
    const Tensor whole = any();
    const Tensor part = part_of(whole, shared_);
    if (!group.is_member()) return;
    const Tensor heavy = whole.expand({ballast_, kSide, kSide});
    const int next = (group.rank() + 1) % group.size();
    const int previous = (group.rank() + group.size() - 1) % group.size();
    switch (kind) {
      case 0: dist::all_reduce(whole, op, group); break;
      case 1: any() = dist::all_reduce(heavy, op, group)[0]; break;
      case 2: dist::broadcast_(part, root, group); break;
      case 3: dist::reduce_(part, root, op, group); break;
      case 4:
      case 5: any() = dist::all_gather(heavy, group)[next * ballast_]; break;
      case 6: any() = dist::reduce_scatter(whole, op, group).repeat({group.size(), 1}); break;
      case 7: any() = dist::all_to_all(whole, group); break;
      case 8: any() = whole + dist::gather(part, root, group).sum(); break;
      case 9: any() = dist::scatter(whole, root, group).repeat({group.size(), 1}); break;
      case 10:
        if (group.size() > 1) pass_around(part, next, previous, group);
        break;
      default: dist::all_reduce_(part, op, group); break;
    }
  }

  void pass_around(const Tensor& part, int next, int previous, dist::ProcessGroup group) {
    const dist::Work sent = dist::isend(part, next, group);
    if (own_() % 2 == 0) read(any());
    dist::irecv(part, previous, group);
    sent.wait();
  }

  void read(const Tensor& tensor) const {
    std::string line = fmt::format("read in program {}:", seed_);
    for (const double value : values(tensor)) line += fmt::format(" {}", value);
    std::puts(line.c_str());
  }

  unsigned seed_;
  std::mt19937 shared_;
  std::mt19937 own_;
  std::vector<dist::ProcessGroup> groups_;
  std::vector<Tensor> pool_;
  int64_t ballast_;
};

void run_programs() {
  const int size = dist::init_process_group().size();
  std::vector<dist::ProcessGroup> groups(2);
  for (int rank = 0; rank + 1 < size; ++rank) groups.push_back(dist::new_group({rank, rank + 1}));
  const char* count = std::getenv("TARRY_TEST_PROGRAMS");
  const int usual = test::on_gpu() ? 2 : 100;  // There, each program has kernels to compile.
  for (int seed = 0; seed < (count != nullptr ? std::stoi(count) : usual); ++seed) {
    Program(seed, groups).run();
  }
}

std::vector<std::string> reads_in(const std::string& output) {
  std::istringstream lines(output);
  std::vector<std::string> reads;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("read in")) reads.push_back(line);
  }
  return reads;
}

class RandomPrograms : public testing::TestWithParam<int> {};

TEST_P(RandomPrograms, MatchEager) {
  const int ranks = GetParam();
  const auto run = [&](const char* name, const char* value) {
    return test::run_ranks({.ranks = ranks, .environment = {{name, value}}}, run_programs);
  };
  const test::JobOutcome eager = run("TARRY_EAGER", "1");
  ASSERT_EQ(eager.statuses, std::vector(ranks, 0)) << eager.output;
  // The second has so little room that memory cuts buckets short and forces waits.
  for (const test::JobOutcome& lazy : {run("TARRY_EAGER", "0"), run("TARRY_OVERLAP_MIB", "0")}) {
    ASSERT_EQ(lazy.statuses, std::vector(ranks, 0)) << lazy.output;
    for (int rank = 0; rank < ranks; ++rank) {
      const std::vector<std::string> expected = reads_in(eager.outputs[rank]);
      const std::vector<std::string> actual = reads_in(lazy.outputs[rank]);
      ASSERT_FALSE(expected.empty());
      ASSERT_EQ(actual.size(), expected.size());
      for (size_t i = 0; i < actual.size(); ++i)
        ASSERT_EQ(actual[i], expected[i]) << "rank " << rank;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Ranks, RandomPrograms, testing::Values(1, 2, 3));

}  // namespace
}  // namespace tarry
