// No op on lists has a formula of its own: each calls the op of the same name.
#include <tarry/foreach.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

using Numbers = ArrayRef<Scalar>;

// An argument is either a list with an item for each tensor, or is shared by them all.
template <typename Item>
const Item& item(ArrayRef<Item> list, size_t i) {
  return list[i];
}
template <typename Shared>
const Shared& item(const Shared& shared, size_t /*i*/) {
  return shared;  // NOLINT(bugprone-return-const-ref-from-parameter): it outlives the op.
}

template <typename Item>
void check_argument(ArrayRef<Item> list, size_t length) {
  if (list.size() != length) {
    fail(call_name(), "its lists must have one length, but have {} and {}", length, list.size());
  }
}
void check_argument(const Tensor& shared, size_t /*length*/) { check_one_value(shared); }
void check_argument(const Scalar& /*shared*/, size_t /*length*/) {}

template <typename Op, typename... Arguments>
void for_each_tensor(Op op, TensorList self, const Arguments&... arguments) {
  if (self.empty()) fail(call_name(), "needs at least one tensor");
  (check_argument(arguments, self.size()), ...);
  for (size_t i = 0; i < self.size(); ++i) op(self[i], item(arguments, i)...);
}

template <typename Op, typename... Arguments>
std::vector<Tensor> results_of(Op op, TensorList self, const Arguments&... arguments) {
  std::vector<Tensor> results;
  results.reserve(self.size());
  for_each_tensor([&](const auto&... items) { results.push_back(op(items...)); }, self,
                  arguments...);
  return results;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define METHOD(name) [](const Tensor& x, const auto&... rest) { return x.name(rest...); }

#define FOREACH(name, parameters, ...)             \
  std::vector<Tensor> _foreach_##name parameters { \
    TARRY_CALL("_foreach_" #name);                 \
    return results_of(METHOD(name), __VA_ARGS__);  \
  }                                                \
  void _foreach_##name##_ parameters {             \
    TARRY_CALL("_foreach_" #name "_");             \
    for_each_tensor(METHOD(name##_), __VA_ARGS__); \
  }

#define UNARY(name) FOREACH(name, (TensorList self), self)
#define WITH(name, Other) FOREACH(name, (TensorList self, Other other), self, other)
#define BINARY(name) WITH(name, TensorList) WITH(name, const Scalar&) WITH(name, Numbers)
#define SCALED(name, Other) \
  FOREACH(name, (TensorList self, Other other, const Scalar& alpha), self, other, alpha)
#define LERP(Weight) \
  FOREACH(lerp, (TensorList self, TensorList end, Weight weight), self, end, weight)
#define TERNARY(name, Value) \
  FOREACH(name, (TensorList self, TensorList a, TensorList b, Value value), self, a, b, value)
// NOLINTEND(bugprone-macro-parentheses)

TARRY_FOREACH_UNARY_OPS(UNARY)
TARRY_FOREACH_BINARY_OPS(BINARY)
WITH(add, const Tensor&)
WITH(mul, const Tensor&)
WITH(div, const Tensor&)
SCALED(add, TensorList)
SCALED(add, const Tensor&)
SCALED(sub, TensorList)
LERP(TensorList)
LERP(const Scalar&)
LERP(Numbers)
TERNARY(addcmul, const Scalar&)
TERNARY(addcmul, Numbers)
TERNARY(addcdiv, const Scalar&)
TERNARY(addcdiv, Numbers)

std::vector<Tensor> _foreach_pow(const Scalar& self, TensorList exponent) {
  TARRY_CALL("_foreach_pow");
  return results_of([&](const Tensor& x) { return pow(self, x); }, exponent);
}

std::vector<Tensor> _foreach_max(TensorList self) {
  TARRY_CALL("_foreach_max");
  return results_of(METHOD(max), self);
}

std::vector<Tensor> _foreach_norm(TensorList self, const Scalar& ord,
                                  std::optional<ScalarType> dtype) {
  TARRY_CALL("_foreach_norm");
  const auto op = [&](const Tensor& x) { return linalg_vector_norm(x, ord, {}, false, dtype); };
  return results_of(op, self);
}

void _foreach_zero_(TensorList self) {
  TARRY_CALL("_foreach_zero_");
  for_each_tensor(METHOD(zero_), self);
}

void _foreach_copy_(TensorList self, TensorList source, bool non_blocking) {
  TARRY_CALL("_foreach_copy_");
  for_each_tensor([&](const Tensor& to, const Tensor& from) { to.copy_(from, non_blocking); }, self,
                  source);
}

}  // namespace tarry
