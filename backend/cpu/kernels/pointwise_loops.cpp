#include "backend/cpu/kernels/pointwise_loops.h"

#include <cstring>

#include <tarry/scalar.h>

#include "backend/cpu/kernel_builder.h"
#include "backend/cpu/kernels/walk.h"
#include "ir/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/pointwise_loops.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/pointwise_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

using ir::Domain;
using ir::Yields;

// Calls body(result, a, b, c) with the addresses of each block in turn.
template <typename Result, typename A, typename B, typename Body>
HWY_INLINE void for_blocks(const Instruction& instruction, std::byte* const* slots, int64_t blocks,
                           const Body& body) {
  auto* result = reinterpret_cast<Result*>(slots[instruction.result]);
  const std::byte* a = slots[instruction.arguments[0]];
  const std::byte* b = slots[instruction.arguments[1]];
  const std::byte* c = slots[instruction.arguments[2]];
  const auto [a_step, b_step, c_step] = instruction.steps;
  for (; blocks > 0; --blocks, result += kBlock, a += a_step, b += b_step, c += c_step) {
    body(result, reinterpret_cast<const A*>(a), reinterpret_cast<const B*>(b),
         reinterpret_cast<const B*>(c));
  }
}

// Integers, and ops that mix widths. These are exact, and the compiler vectorises them for each
// target. The result may be an argument, but never overlaps one in part.
template <typename Row, typename Result, typename A, typename B>
void lane_loop(const Instruction& instruction, std::byte* const* slots, int64_t blocks) {
  for_blocks<Result, A, B>(instruction, slots, blocks,
                           [](Result* result, const A* a, const B* b, const B* c) HWY_ATTR {
#pragma omp simd
                             for (int i = 0; i < kBlock; ++i) {
                               result[i] = static_cast<Result>(Row::apply(a[i], b[i], c[i]));
                             }
                           });
}

template <typename Row, typename T>
Loop loop_of() {
  constexpr bool kIsReal = std::is_floating_point_v<T>;
  constexpr bool kIsChained = kIsReal && Row::kYields == Yields::kSame;
  if constexpr (kIsChained || Row::kDomain == (kIsReal ? Domain::kBits : Domain::kReal)) {
    return nullptr;
  } else if constexpr (Row::kYields == Yields::kBool) {
    return lane_loop<Row, uint8_t, T, T>;
  } else {
    return lane_loop<Row, T, T, T>;
  }
}

template <typename Row>
Loop loop_of(ScalarType dtype) {
  Loop loop = nullptr;
  if constexpr (Row::kYields == Yields::kSelected) {
    visit_width(elementSize(dtype), [&]<typename T>(T) { loop = lane_loop<Row, T, uint8_t, T>; });
  } else if constexpr (Row::kYields != Yields::kDeclared) {
    visit_wide(dtype, [&]<typename T>(T) { loop = loop_of<Row, T>(); });
  }
  return loop;
}

// ---- Casts

// Padding may hold any bits, which a bool must not.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <typename To>
struct CastRow {
  template <typename From>
  static HWY_INLINE Stored<To> apply(From a, From, From) {
    if constexpr (std::is_same_v<To, bool>) {
      return a != From{0};
    } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
      return Scalar(a).to<To>();
    } else if constexpr (std::is_class_v<To> || std::is_class_v<From>) {
      return static_cast<To>(static_cast<float>(a));
    } else {
      return static_cast<To>(a);
    }
  }
};

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// f16 to f32 and back are single instructions here.
template <typename From, typename To>
void half_loop(const Instruction& instruction, std::byte* const* slots, int64_t blocks) {
  for_blocks<To, From, From>(
      instruction, slots, blocks, [](To* result, const From* a, const From*, const From*) HWY_ATTR {
        const hn::ScalableTag<float> wide;
        const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
        for (int64_t i = 0; i < kBlock; i += kLanes<float>) {
          if constexpr (std::is_same_v<To, float>) {
            store(hn::PromoteTo(wide, hn::LoadU(narrow, a + i)), result + i);
          } else {
            hn::StoreU(hn::DemoteTo(narrow, load(a + i)), narrow, result + i);
          }
        }
      });
}
#endif

Loop cast_loop(ScalarType from, ScalarType to) {
  if (from == to) {
    return visit_width(elementSize(to),
                       []<typename T>(T) -> Loop { return lane_loop<rows::cast_row, T, T, T>; });
  }
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  if (from == kFloat16 && to == kFloat32) return half_loop<hwy::float16_t, float>;
  if (from == kFloat32 && to == kFloat16) return half_loop<float, hwy::float16_t>;
#endif
  return visit_scalar_type(from, [to]<typename From>(From) {
    return visit_scalar_type(to, []<typename To>(To) -> Loop {
      return lane_loop<CastRow<To>, Stored<To>, Stored<From>, Stored<From>>;
    });
  });
}

Loop op_loop(const ir::OpDef& op, ScalarType dtype) {
  Loop loop = nullptr;
  visit_row(op, [&]<typename Row>(Row) { loop = loop_of<Row>(dtype); });
  return loop;
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

HWY_EXPORT(op_loop);
HWY_EXPORT(cast_loop);

Loop find_loop(const ir::OpDef& op, ScalarType dtype) {
  const Loop loop = HWY_DYNAMIC_DISPATCH(op_loop)(op, dtype);
  if (loop == nullptr) fail(op.name, "the CPU has no kernel for {}", ir::name_of(dtype));
  return loop;
}

Loop find_cast_loop(ScalarType from, ScalarType to) {
  return HWY_DYNAMIC_DISPATCH(cast_loop)(from, to);
}

}  // namespace tarry::backend::cpu
#endif
