// Sorts each line's elements together with their positions, which settle ties.

#include <bit>
#include <cmath>

#include "backend/cpu/kernels/axis.h"
#include "backend/cpu/kernels/kernels.h"

namespace tarry::backend::cpu {
namespace {

struct Ranked {
  uint64_t rank;
  int64_t position;

  auto operator<=>(const Ranked&) const = default;
};

// A number that orders as the value does, so that one sort serves every dtype.
template <typename T>
uint64_t rank_of(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(int64_t{value}) ^ kSign;
  } else {
    if (std::isnan(value)) return ~uint64_t{0};
    const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : double{value});
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
}

}  // namespace

void build_argsort(KernelBuilder& builder) {
  constexpr int64_t kCostPerElement = 256;
  const int64_t dim = builder.node().attrs[0];
  const uint64_t flip = builder.node().attrs[1] != 0 ? ~uint64_t{0} : 0;
  const Axis axis = Axis::of(builder.operand(0).sizes, dim, dim + 1);
  const Place x = builder.wide_operand(0);
  const Place result = builder.result(0);
  const Scratch scratch = builder.scratch(axis.length * int64_t{sizeof(Ranked)});
  visit_wide(x.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      const auto sort_line = [&](int64_t index, int thread) {
        const int64_t first = index / axis.inner * axis.length * axis.inner + index % axis.inner;
        const T* values = launch.data<T>(x) + first;
        int64_t* positions = launch.data<int64_t>(result) + first;
        auto* line = launch.data<Ranked>(scratch, thread);
        for (int64_t i = 0; i < axis.length; ++i) {
          line[i] = {rank_of(values[i * axis.inner]) ^ flip, i};
        }
        std::sort(line, line + axis.length);
        for (int64_t i = 0; i < axis.length; ++i) positions[i * axis.inner] = line[i].position;
      };
      launch.parallel_each(axis.outer * axis.inner, axis.length * kCostPerElement, sort_line);
    });
  });
}

}  // namespace tarry::backend::cpu
