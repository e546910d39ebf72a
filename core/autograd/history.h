// Ties tensors to the autograd graph, and keeps that true through views and writes.
//
// A view's history is at first the inverse of the op that made it. A write through any view gives
// the base a new history, from which each view then derives its own again when next asked.
#pragma once

#include "core/autograd/node.h"

namespace tarry::core {

void catch_up_with_base(TensorImpl& view);

inline const Edge& history_of(const Tensor& tensor) {
  TensorImpl& impl = impl_of(tensor);
  if (impl.base && impl.revision != impl.base->revision) catch_up_with_base(impl);
  return impl.history;
}

// Whether an op on `tensor` must prepare for a backward pass.
inline bool is_tracked(const Tensor& tensor) { return grad_enabled && history_of(tensor); }

// A tensor that retains its gradient then retains that of the new history.
void replace_history(TensorImpl& tensor, Edge history);

// Gives the node of a new tensor, if it has one, that label.
Tensor labelled(Tensor result, Node::Label label);

// The holder of grad().
Leaf& leaf_of(const Tensor& tensor);
// Its gradient is from then on placed as `array` is.
void set_array(TensorImpl& tensor, Array array);

// Makes the new tensor `result` depend on `source` alone, if that is tracked.
// `backward(gradient, source's sizes)` returns the gradient of `source`.
template <typename Backward>
Tensor derived_from(const Tensor& source, Tensor result, const Backward& backward) {
  class Inverse final : public Node {
   public:
    Inverse(const Tensor& source, const Backward& backward)
        : Node({history_of(source)}), sizes_(source.sizes()), backward_(backward) {}
    void apply(const Step& step) override {
      step.results[0] = backward_(step.gradients[0], IntArrayRef(sizes_));
    }

   private:
    DimVector sizes_;
    Backward backward_;
  };
  if (is_tracked(source)) impl_of(result).history = {make_recycled<Inverse>(source, backward)};
  return result;
}

// A tensor, as yet with no history, for `array`, which views the storage of `source`.
Tensor view_of(const Tensor& source, Array array, ViewKind kind = ViewKind::kSingle);

// The same with a history, for `backward` as derived_from takes it.
template <typename Backward>
Tensor make_view(const Tensor& source, Array array, const Backward& backward) {
  return derived_from(source, view_of(source, std::move(array)), backward);
}

// Gives `target` the layout and the history of `view`, which was just made from it. This counts as
// a write.
void become(const Tensor& target, const Tensor& view);

// Makes a view of a temporary into a tensor in its own right, which is cheaper to write to.
Tensor standalone(Tensor view);

// A tensor with the elements and history that `tensor` has now, which later writes do not affect.
Tensor frozen(const Tensor& tensor);

// Where the value that a write stores comes from.
enum class Source : uint8_t {
  kComputedFromTarget,  // A temporary, made from frozen(target) if that is tracked.
  kUnrelated,
};

// Writes `value`, of the same sizes and dtype, through `target`. Throws first if autograd forbids
// it.
void overwrite(const Tensor& target, const Tensor& value, Source source);

}  // namespace tarry::core
