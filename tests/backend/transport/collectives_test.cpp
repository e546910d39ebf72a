#include <cmath>

#include "backend/transport/shm/layout.h"
#include "tests/backend/transport/fixtures.h"

namespace tarry::backend {
namespace {

using ir::Reduction;
using Bytes = std::vector<std::byte>;
namespace ops = ir::ops;

constexpr Reduction kReductions[] = {Reduction::kSum, Reduction::kAvg, Reduction::kProduct,
                                     Reduction::kMin, Reduction::kMax, Reduction::kPremulSum};

uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 29)) * 0xD6E8FEB86659FD93U;
  return x ^ (x >> 32);
}

// Integers use their whole range, so that they overflow. Floats differ enough in size that the
// order of a sum shows in its last bits.
template <typename T>
T element(int rank, int part, int64_t index) {
  const uint64_t bits = scramble((index * 64 + part) * 64 + rank);
  if constexpr (std::is_same_v<T, bool>) {
    return bits % 3 == 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else {
    const double value = static_cast<int32_t>(bits) / 0x1p31 * 3 / (1 << (bits >> 61));
    return static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(value);
  }
}

template <typename T>
T apply(Reduction reduction, T a, T b) {
  if (reduction == Reduction::kMin) return std::min(a, b);
  if (reduction == Reduction::kMax) return std::max(a, b);
  const bool is_product = reduction == Reduction::kProduct;
  if constexpr (std::is_floating_point_v<T>) {
    return is_product ? a * b : a + b;
  } else {
    return static_cast<T>(is_product ? uint64_t(a) * uint64_t(b) : uint64_t(a) + uint64_t(b));
  }
}

// The members of each host, in the order in which a reduction takes them.
using Hosts = std::vector<std::vector<int>>;

// With every rank a host of its own, the order is that of a single host.
Hosts hosts_of(const test::JobOptions& job, const std::vector<int>& world_ranks) {
  std::vector<int> seen;
  Hosts hosts;
  for (int member = 0; member < std::ssize(world_ranks); ++member) {
    const int host = job.host_of_rank.empty() ? 0 : job.host_of_rank[world_ranks[member]];
    const size_t number = std::ranges::find(seen, host) - seen.begin();
    if (number == seen.size()) {
      seen.push_back(host);
      hosts.emplace_back();
    }
    hosts[number].push_back(member);
  }
  return hosts;
}

template <typename T>
T reduced_element(Reduction reduction, const Hosts& hosts, int size, int part, int64_t index) {
  using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  Wide total{};
  for (const std::vector<int>& host : hosts) {
    Wide partial = element<T>(host[0], part, index);
    for (size_t i = 1; i < host.size(); ++i) {
      partial = apply<Wide>(reduction, partial, element<T>(host[i], part, index));
    }
    total = host[0] == 0 ? partial : apply<Wide>(reduction, total, partial);
  }
  if (reduction != Reduction::kAvg || std::is_same_v<T, bool>) return total;
  return static_cast<Wide>(total / size);
}

template <typename Make>
Bytes generate(ScalarType dtype, int64_t count, Make make) {
  Bytes bytes(count * elementSize(dtype));
  visit_scalar_type(dtype, [&](auto zero) {
    auto* values = reinterpret_cast<decltype(zero)*>(bytes.data());
    for (int64_t i = 0; i < count; ++i) values[i] = make(zero, i);
  });
  return bytes;
}

void append(Bytes& bytes, const Bytes& more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

// Runs each op on one group and compares the result, bit for bit, with plain loops. A member's
// input is made of numbered parts, which any member can work out for itself.
struct Checker {
  Transport& transport;
  int rank;
  int size;
  Hosts hosts;
  ScalarType dtype = kFloat32;
  int64_t count = 0;

  Bytes part(int member, int number = 0) const {
    return generate(dtype, count, [&](auto zero, int64_t i) {
      return element<decltype(zero)>(member, number, i);
    });
  }
  Bytes reduced(Reduction reduction, int number = 0) const {
    return generate(dtype, count, [&](auto zero, int64_t i) {
      return reduced_element<decltype(zero)>(reduction, hosts, size, number, i);
    });
  }
  Bytes parts_of(int member) const {
    Bytes bytes;
    for (int number = 0; number < size; ++number) append(bytes, part(member, number));
    return bytes;
  }
  Bytes gathered() const {
    Bytes bytes;
    for (int member = 0; member < size; ++member) append(bytes, part(member));
    return bytes;
  }

  void check(CollectiveCall call, Bytes input, Bytes expected) const {
    const bool in_place = call.op->has(ir::kInPlace);
    const Bytes original = input;
    Bytes output = in_place ? input : Bytes(expected.size());
    const Bytes guard(8, std::byte{0xA5});
    append(output, guard);
    append(expected, guard);

    call.dtype = dtype;
    call.segments = {{in_place ? output.data() : input.data(), output.data(), count}};
    transport.run(call);
    EXPECT_TRUE(output == expected && input == original)
        << call.op->name << " of " << ir::to_string(ir::Type{dtype, {count}}) << ", "
        << ir::kReductionNames[static_cast<int>(call.reduction)] << ", root " << call.root;
  }

  void check_reducing_ops(Reduction reduction, int root) const {
    const Bytes total = reduced(reduction);
    check({.op = &ops::all_reduce, .reduction = reduction}, part(rank), total);
    check({.op = &ops::reduce, .reduction = reduction, .root = root}, part(rank),
          rank == root ? total : part(rank));
    check({.op = &ops::reduce_scatter, .reduction = reduction}, parts_of(rank),
          reduced(reduction, rank));
  }

  void check_copying_ops(int root) const {
    check({.op = &ops::broadcast, .root = root}, part(rank), part(root));
    check({.op = &ops::all_gather}, part(rank), gathered());
    check({.op = &ops::gather, .root = root}, part(rank), rank == root ? gathered() : Bytes());
    check({.op = &ops::scatter, .root = root}, rank == root ? parts_of(root) : Bytes(),
          part(root, rank));
    check_all_to_all();
  }

  // A pair moves none, half or all of `count`, and not the same in both directions.
  void check_all_to_all() const {
    CollectiveCall call{.op = &ops::all_to_all};
    Bytes input;
    Bytes expected;
    Checker pair = *this;
    const auto count_between = [&](int from, int to) {
      return count * ((from + 2 * to + 2) % 3) / 2;
    };
    for (int member = 0; member < size; ++member) {
      pair.count = call.send_counts.emplace_back(count_between(rank, member));
      append(input, pair.part(rank, member));
      pair.count = call.receive_counts.emplace_back(count_between(member, rank));
      append(expected, pair.part(member, rank));
    }
    check(call, input, expected);
  }

  // All at once, and with all of them checked against what they would give alone.
  void check_segments(const ir::OpDef& op, const std::vector<int64_t>& counts) {
    const bool gathers = &op == &ops::all_gather;
    CollectiveCall call{.op = &op, .dtype = dtype, .reduction = Reduction::kSum};
    std::vector<Bytes> inputs;
    std::vector<Bytes> outputs;
    std::vector<Bytes> expected;
    for (const int64_t each : counts) {
      count = each;
      inputs.push_back(gathers ? part(rank) : parts_of(rank));
      expected.push_back(gathers ? gathered() : reduced(Reduction::kSum, rank));
      outputs.emplace_back(expected.back().size());
      call.segments.push_back({inputs.back().data(), outputs.back().data(), count});
    }
    transport.run(call);
    EXPECT_TRUE(outputs == expected) << op.name;
  }
};

struct Spread {
  std::string name;
  test::JobOptions job;
};

std::ostream& operator<<(std::ostream& stream, const Spread& spread) {
  return stream << spread.name;
}

class Collectives : public testing::TestWithParam<Spread> {
 protected:
  static void on_each_rank(const std::function<void(Checker&)>& body) {
    test::expect_ranks_pass(GetParam().job, [&] {
      const World world;
      std::vector<int> ranks(world.size);
      std::iota(ranks.begin(), ranks.end(), 0);
      Checker checker{*world.transport, world.rank, world.size, hosts_of(GetParam().job, ranks)};
      body(checker);
      world.control.leave();
    });
  }
};

INSTANTIATE_TEST_SUITE_P(
    Over, Collectives,
    testing::Values(Spread{"Alone", {.ranks = 1}}, Spread{"SharedMemory2", {.ranks = 2}},
                    Spread{"SharedMemory3", {.ranks = 3}}, Spread{"SharedMemory8", {.ranks = 8}},
                    Spread{"Gloo2", job_of(Shape::kGloo, 2)},
                    Spread{"Gloo4", job_of(Shape::kGloo, 4)},
                    Spread{"TwoHosts", {.ranks = 4, .host_of_rank = {0, 0, 1, 1}}},
                    Spread{"Mixed6", job_of(Shape::kMixed, 6)}),
    testing::PrintToStringParamName());

TEST_P(Collectives, EveryOpDtypeAndReductionMatchesPlainLoops) {
  on_each_rank([](Checker& checker) {
    int root = 0;
    for (const ScalarType dtype : kAllScalarTypes) {
      for (const int64_t count : {0, 1, 1101}) {
        checker.dtype = dtype;
        checker.count = count;
        root = (root + 1) % checker.size;
        checker.check_copying_ops(root);
        for (const Reduction reduction : kReductions) checker.check_reducing_ops(reduction, root);
      }
    }
  });
}

TEST_P(Collectives, SizesAroundALaneAndASlotAreCutCorrectly) {
  on_each_rank([](Checker& checker) {
    checker.dtype = kFloat64;
    const int64_t slot = shm::kSlotBytes / 8;
    const int64_t lane = slot / std::max(checker.size - 1, 1) / 8 * 8;
    for (const int64_t count : {lane - 1, lane, lane + 1, 2 * lane + 3}) {
      checker.count = count;
      checker.check_copying_ops(checker.size - 1);
      checker.check_reducing_ops(Reduction::kAvg, checker.size - 1);
    }
    for (const int64_t count : {slot, slot + 1}) {
      checker.count = count;
      checker.check({.op = &ops::all_reduce, .reduction = Reduction::kSum},
                    checker.part(checker.rank), checker.reduced(Reduction::kSum));
      checker.check({.op = &ops::all_gather}, checker.part(checker.rank), checker.gathered());
    }
  });
}

// Between hosts it is then cut into shares, whose partial sums are wider than the result.
TEST_P(Collectives, ALarge16BitAverageIsRoundedOnce) {
  on_each_rank([](Checker& checker) {
    checker.dtype = kBFloat16;
    checker.count = 40001;
    checker.check_reducing_ops(Reduction::kAvg, checker.size / 2);
  });
}

// More chunks than are ever under way at once, so that their scratch memory is used again.
TEST_P(Collectives, ALongCallKeepsItsChunksApart) {
  on_each_rank([](Checker& checker) {
    std::vector<float> values(shm::kSlotBytes + 5);
    std::iota(values.begin(), values.end(), static_cast<float>(checker.rank));
    checker.transport.run(sum_of(values));
    const int64_t size = checker.size;
    const int64_t sum_of_ranks = size * (size - 1) / 2;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (values[i] != static_cast<float>(size * i + sum_of_ranks)) FAIL() << i;
    }
  });
}

TEST_P(Collectives, SegmentsOfOneCallMayBeEmptyOrStraddleSteps) {
  on_each_rank([](Checker& checker) {
    std::vector<int64_t> counts(100);
    std::iota(counts.begin(), counts.end(), 0);
    counts[50] = shm::kSlotBytes / 8 - 2000;
    checker.dtype = kInt64;
    checker.check_segments(ops::all_gather, counts);
    counts[50] /= std::max(checker.size - 1, 1);
    checker.check_segments(ops::reduce_scatter, counts);
  });
}

// With no pause between calls, a fast member would overwrite a slot that a slow one is reading.
TEST_P(Collectives, ManyShortCallsStayInStep) {
  on_each_rank([](Checker& checker) {
    checker.count = 3;
    for (int i = 0; i < 1000; ++i) {
      const int root = i % checker.size;
      checker.check({.op = &ops::broadcast, .root = root}, checker.part(checker.rank, i),
                    checker.part(root, i));
    }
  });
}

TEST_P(Collectives, MinAndMaxKeepNanFromAnyRank) {
  on_each_rank([](Checker& checker) {
    for (const Reduction reduction : {Reduction::kMin, Reduction::kMax}) {
      // Element i is NaN on rank i % (size + 1), which for some is no rank at all.
      std::vector<float> values(100, 1);
      for (int i = checker.rank; i < 100; i += checker.size + 1) values[i] = NAN;
      CollectiveCall call = sum_of(values);
      call.reduction = reduction;
      checker.transport.run(call);
      for (int i = 0; i < 100; ++i) {
        EXPECT_EQ(std::isnan(values[i]), i % (checker.size + 1) < checker.size) << i;
      }
    }
  });
}

SHAPES_SUITE(Groups);

TEST_P(Groups, OverlapAndListTheirRanksInAnyOrder) {
  const test::JobOptions job = job_of(GetParam(), 5);
  test::expect_ranks_pass(job, [&] {
    const World world;
    const std::vector<std::vector<int>> groups = {{3, 0, 2}, {1, 0}, {2}, {4, 1}, {2, 4, 3, 1, 0}};
    for (size_t i = 0; i < groups.size(); ++i) {
      const std::vector<int>& ranks = groups[i];
      const int rank = std::find(ranks.begin(), ranks.end(), world.rank) - ranks.begin();
      if (rank == std::ssize(ranks)) continue;
      const auto transport = world.job->connect(static_cast<int>(i) + 1, ranks);
      const Checker checker{*transport,           rank,     static_cast<int>(ranks.size()),
                            hosts_of(job, ranks), kFloat32, 10000};
      checker.check_copying_ops(0);
      checker.check_reducing_ops(Reduction::kSum, 0);
    }
    world.control.leave();
  });
}

SHAPES_SUITE(Barrier);

SHAPES_TEST(Barrier, HoldsEveryoneUntilTheLastArrives, 3) {
  const World world;
  if (world.rank == 2) {
    test::await_signal("0 is about to wait");
    test::await_signal("1 is about to wait");
  }
  test::send_signal(std::to_string(world.rank) + " is about to wait");
  world.barrier();
  EXPECT_TRUE(test::has_signal("2 is about to wait"));
  world.control.leave();
}

}  // namespace
}  // namespace tarry::backend
