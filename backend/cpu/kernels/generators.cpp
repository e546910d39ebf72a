// iota, uniform and normal.
//
// Random element i is made from the Philox words of the counter offset + i under the key `seed`.
// Words 0 and 1 are the binary fraction u, words 2 and 3 the fraction v, each cut to the precision
// of f32 or f64. `uniform` is u, and `normal` is sqrt(-2 log(1 - u)) cos(2 pi v).

#include <numbers>

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/philox.h"
#include "backend/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/generators.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kBatch = 64;

template <typename T>
HWY_INLINE T fraction(uint32_t high, uint32_t low) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<int32_t>(high >> 8)) * 0x1p-24F;
  } else {
    return static_cast<double>(static_cast<int64_t>(uint64_t{high} << 21 | low >> 11)) * 0x1p-53;
  }
}

template <typename T>
struct Batch {
  T u[kBatch];
  T v[kBatch];

  template <typename Counter>
  void draw(uint64_t seed, const Counter& counter_of) {
    for (int i = 0; i < kBatch; ++i) {
      const uint64_t counter = counter_of(i);
      const PhiloxWords words = philox(
          {static_cast<uint32_t>(counter), static_cast<uint32_t>(counter >> 32), 0, 0}, seed);
      u[i] = fraction<T>(words.w0, words.w1);
      v[i] = fraction<T>(words.w2, words.w3);
    }
  }

  void cap(T limit) {
    for (T& value : u) value = std::min(value, limit);
  }

  void make_normal() {
    using namespace vector_math;
    for (int64_t i = 0; i < kBatch; i += kLanes<T>) {
      const Vector<T> radius = sqrt(splat(T{-2}) * log(splat(T{1}) - load(u + i)));
      store(radius * cos(splat(2 * std::numbers::pi_v<T>) * load(v + i)), u + i);
    }
  }
};

// A uniform number no larger than this stays below 1 when it is rounded to `dtype`.
float uniform_limit(ScalarType dtype) {
  if (dtype == kFloat16) return 1 - 0x1p-11F;
  return dtype == kBFloat16 ? 1 - 0x1p-8F : 1;
}

void build_random(KernelBuilder& builder) {
  constexpr int64_t kCostPerElement = 32;
  const bool normal = builder.node().is(ir::ops::normal);
  const float limit = uniform_limit(builder.result(0).dtype);
  const int64_t count = builder.result(0).numel();
  const bool is_placed = !builder.node().operands[0].is_scalar();
  const Place first = is_placed ? builder.wide_operand(0) : builder.operand(0);
  const Place second = is_placed ? builder.wide_operand(1) : builder.operand(1);
  const Place result = builder.wide_result(0);
  visit_wide_real(result.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      launch.parallel_for(count, kCostPerElement, [&](int64_t begin, int64_t end, int) {
        for (Batch<T> batch; begin < end; begin += kBatch) {
          const int64_t length = std::min(kBatch, end - begin);
          if (is_placed) {
            const uint64_t* key = launch.data<uint64_t>(first);
            const uint64_t* positions = launch.data<uint64_t>(second) + begin;
            batch.draw(key[0], [&](int i) { return key[1] + (i < length ? positions[i] : 0); });
          } else {
            const uint64_t start = static_cast<uint64_t>(launch.scalar(second).toLong()) + begin;
            batch.draw(launch.scalar(first).toLong(), [&](int i) { return start + i; });
          }
          normal ? batch.make_normal() : batch.cap(limit);
          std::copy_n(batch.u, length, launch.data<T>(result) + begin);
        }
      });
    });
  });
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

TARRY_DISPATCH_FACTORY(build_random)

namespace {

template <typename Number, typename T>
void count_up(T* result, int64_t count, const Scalar& start, const Scalar& step) {
  const auto first = start.to<Number>();
  const auto gap = step.to<Number>();
  for (int64_t i = 0; i < count; ++i) {
    result[i] = Scalar(first + static_cast<Number>(i) * gap).to<T>();
  }
}

}  // namespace

void build_iota(KernelBuilder& builder) {
  const int64_t count = builder.result(0).numel();
  const Place start = builder.operand(0);
  const Place step = builder.operand(1);
  const Place result = builder.result(0);
  visit_scalar_type(result.dtype, [&]<typename T>(T) {
    using Number = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    builder.add([=](const Launch& launch) {
      count_up<Number>(launch.data<T>(result), count, launch.scalar(start), launch.scalar(step));
    });
  });
}

}  // namespace tarry::backend::cpu
#endif
