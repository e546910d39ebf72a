// Records a pointwise formula without making a tensor of each step in it.
//
//   Tensor y = sketched([](const auto& x) { return x * (1 - x); }, input);
//
// The formula is written once. It is given Terms if its tensors are alike and need no gradient, and
// otherwise the tensors themselves. Both record the same nodes, but Terms allocate nothing.
#pragma once

#include <array>
#include <tuple>

#include "core/autograd/gradient.h"
#include "core/record/recorder.h"

namespace tarry::core {

class Term {
 public:
  Term(Recorder& recorder, const Array& array)
      : tape_(&recorder.tape()), model_(&array), operand_(recorder.operand(array)) {}

#define TARRY_TERM_OPERATOR(symbol, op)                            \
  friend Term operator symbol(const Term& a, const Term& b) {      \
    return a.apply(ir::ops::op, {a.operand_, b.operand_});         \
  }                                                                \
  friend Term operator symbol(const Term& a, const Scalar& b) {    \
    return a.apply(ir::ops::op, {a.operand_, a.tape_->scalar(b)}); \
  }                                                                \
  friend Term operator symbol(const Scalar& a, const Term& b) {    \
    return b.apply(ir::ops::op, {b.tape_->scalar(a), b.operand_}); \
  }
  TARRY_TERM_OPERATOR(+, add)
  TARRY_TERM_OPERATOR(-, sub)
  TARRY_TERM_OPERATOR(*, mul)
  TARRY_TERM_OPERATOR(/, div)
#undef TARRY_TERM_OPERATOR

  Term operator-() const { return apply(ir::ops::neg, operand_); }
  Term square() const { return *this * *this; }
  Term sqrt() const { return apply(ir::ops::sqrt, operand_); }
  Term exp() const { return apply(ir::ops::exp, operand_); }
  Term erf() const { return apply(ir::ops::erf, operand_); }
  Term tanh() const { return apply(ir::ops::tanh, operand_); }
  friend Term widened(const Term& term) { return term; }

  // Unlike a tensor's, these do not change its copies.
  Term& add_(const Term& other) { return become(*this + other); }
  Term& sub_(const Term& other) { return become(*this - other); }
  Term& mul_(const Scalar& factor) { return become(*this * factor); }
  Term& clamp_min_(const Term& bound) {
    return become(apply(ir::ops::maximum, {operand_, bound.operand_}));
  }

  Array array() const {
    return whole_array(tape_->cell_of(operand_.value), model_->sizes, model_->device());
  }
  // Gives the array that it was made from its value, if that was changed in place.
  void write_back() const {
    if (writes_ == 0) return;
    model_->storage->cell = tape_->cell_of(operand_.value);
    model_->storage->version += writes_;
  }

 private:
  Term apply(const ir::OpDef& op, ArrayRef<ir::Operand> operands) const {
    Term result = *this;
    result.operand_ = {tape_->append_pointwise(op, operands, *model_)};
    return result;
  }
  Term& become(const Term& value) {
    operand_ = value.operand_;
    ++writes_;
    return *this;
  }

  Tape* tape_;
  const Array* model_;
  ir::Operand operand_;
  uint32_t writes_ = 0;
};

template <typename Formula, typename... Tensors>
Tensor sketched(const Formula& formula, const Tensors&... tensors) {
  const Argument arguments[] = {array_of(tensors)...};
  if (any_tracked({tensors...}) || !are_alike(arguments)) return formula(tensors...);
  Recorder recorder(arguments);
  Tensor result =
      make_tensor(std::apply(formula, std::array{Term(recorder, array_of(tensors))...}).array());
  std::move(recorder).finish();
  return result;
}

// Whether to write to any of them is just to give its storage another value, which none of the
// others would see. It needs the engine's lock.
inline bool are_simply_written(ArrayRef<const TensorImpl*> tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Storage& storage = *tensors[i]->array.storage;
    if (storage.escaped || storage.on_use || storage.is_stray_copy) return false;
    if (!tensors[i]->counts_writes) return false;
    for (size_t j = 0; j < i; ++j) {
      if (tensors[j]->array.storage.get() == &storage) return false;
    }
  }
  return true;
}

// For a formula that changes its arguments, and returns nothing.
template <typename Formula, typename... Tensors>
void sketch_in_place(const Formula& formula, const Tensors&... tensors) {
  const Argument arguments[] = {array_of(tensors)...};
  if (!any_tracked({tensors...}) && are_alike(arguments)) {
    Recorder recorder(arguments);
    if (are_simply_written({&impl_of(tensors)...})) {
      std::array terms = {Term(recorder, array_of(tensors))...};
      std::apply(formula, terms);
      for (const Term& term : terms) term.write_back();
      return std::move(recorder).finish();
    }
  }
  formula(tensors...);
}

}  // namespace tarry::core
