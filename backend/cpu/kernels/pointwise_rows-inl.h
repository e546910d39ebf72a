// Each row of ir/ops/pointwise.def as a type, whose apply() takes numbers or vectors.
#if defined(TARRY_POINTWISE_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TARRY_POINTWISE_ROWS_INL_H
#undef TARRY_POINTWISE_ROWS_INL_H
#else
#define TARRY_POINTWISE_ROWS_INL_H
#endif

#include "backend/cpu/simd/scalar_math-inl.h"
#include "backend/cpu/simd/vector_math-inl.h"
#include "ir/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace rows {

using namespace scalar_math;
using namespace vector_math;

#define TARRY_POINTWISE(name, arity, domain, yields, expression)                    \
  struct name##_row {                                                               \
    static constexpr int kArity = arity;                                            \
    static constexpr ir::Domain kDomain = ir::Domain::domain;                       \
    static constexpr ir::Yields kYields = ir::Yields::yields;                       \
    template <typename A, typename B>                                               \
    static HWY_INLINE auto apply(A a, [[maybe_unused]] B b, [[maybe_unused]] B c) { \
      return (expression);                                                          \
    }                                                                               \
  };
#include "ir/ops/pointwise.def"
#undef TARRY_POINTWISE

}  // namespace rows

// Calls `visitor` with the row of `op`.
template <typename Visitor>
void visit_row(const ir::OpDef& op, const Visitor& visitor) {
#define TARRY_POINTWISE(name, ...) \
  if (&op == &ir::ops::name) return visitor(rows::name##_row());
#include "ir/ops/pointwise.def"
#undef TARRY_POINTWISE
}

}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
