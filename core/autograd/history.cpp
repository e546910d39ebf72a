#include "core/autograd/history.h"

#include "backend/self_overlap.h"
#include "core/autograd/placement.h"
#include "core/distributed/fsdp/outside.h"
#include "core/ops/positions.h"
#include "core/record/record.h"
#include "core/tensor/layout.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

// Null if there is none, or if set_data() has since moved it to another storage.
TensorImpl* base_of(const TensorImpl& impl) {
  return impl.base && impl.base->array.storage == impl.array.storage ? impl.base.get() : nullptr;
}

// Where an array lies, counted from element `origin` of its storage.
struct Window {
  Window(const Array& array, int64_t origin)
      : sizes(array.sizes), strides(array.strides), offset(array.offset - origin) {}

  int64_t end() const { return offset + ir::extent(sizes, strides); }

  Tensor on(const Tensor& canvas) const {
    Tensor view = view_of(canvas, {array_of(canvas).storage, sizes, strides, offset});
    catch_up_with_base(impl_of(view));
    return view;
  }

  DimVector sizes;
  DimVector strides;
  int64_t offset;
};

// A node that relates a base to a view of it, whatever chain of ops made the view.
class WindowNode : public Node {
 public:
  WindowNode(Edges inputs, const Array& base, const Array& view)
      : Node(std::move(inputs)),
        base_(base, std::min(base.offset, view.offset)),
        view_(view, std::min(base.offset, view.offset)) {}

 protected:
  // Of a canvas, on which the gradients of both can be laid out as their data is. A view made by
  // as_strided may reach beyond its base.
  int64_t length() const { return std::max(base_.end(), view_.end()); }

  Window base_;
  Window view_;
};

// Reading the view. Input: the base.
class ReadWindow final : public WindowNode {
 public:
  using WindowNode::WindowNode;

  std::string name() const override { return "AsStridedBackward0"; }

  void apply(const Step& step) override {
    Tensor gradient = step.gradients[0];
    Window distinct = view_;
    for (int64_t dim = 0; dim < gradient.dim(); ++dim) {
      if (distinct.strides[dim] != 0 || distinct.sizes[dim] <= 1) continue;
      gradient = gradient.sum(dim, /*keepdim=*/true);
      distinct.sizes[dim] = 1;
    }
    Tensor canvas;
    if (backend::may_overlap(distinct.sizes, distinct.strides)) {
      canvas = added_up(gradient, distinct.strides, distinct.offset, length());
    } else {
      canvas = gradient.new_zeros(length());
      distinct.on(canvas).copy_(gradient);
    }
    step.results[0] = base_.on(canvas);
  }
};

// Writing through the view. Inputs: the base as it was, and the value written.
class WriteWindow final : public WindowNode {
 public:
  using WindowNode::WindowNode;

  std::string name() const override { return "torch::autograd::CopySlices"; }

  void apply(const Step& step) override {
    const Tensor canvas = step.gradients[0].new_zeros(length());
    base_.on(canvas).copy_(step.gradients[0]);
    if (step.wanted[1]) step.results[1] = view_.on(canvas).clone();
    if (step.wanted[0]) {
      view_.on(canvas).zero_();
      step.results[0] = base_.on(canvas);
    }
  }
};

void check_tracked_write(const TensorImpl& target, const TensorImpl& root) {
  const bool is_view = &target != &root;
  if (root.history && root.history.node == root.leaf) {
    fail(call_name(),
         "{} that requires grad cannot be changed in place; use NoGradGuard, or clone() it first",
         is_view ? "a view of a leaf" : "a leaf");
  }
  if (is_view && target.view_kind == ViewKind::kUntracked) {
    fail(call_name(), "a view made while gradients were off cannot be changed while they are on");
  }
  if (is_view && target.view_kind == ViewKind::kOneOfMany) {
    fail(call_name(),
         "a view from unbind, chunk or split cannot be changed in place while its gradient is "
         "tracked; use select or narrow");
  }
}

// Written in the target's memory order, a transposed tensor is still replaced whole, for free.
void write_elements(const TensorImpl& target, const Array& value) {
  const DimVector order = memory_order(target.array);
  if (order.empty()) {
    assign(target.array, value);
  } else {
    assign(permuted(target.array, order), permuted(value, order));
  }
  if (!target.counts_writes) --version_of(target.array);
}

}  // namespace

void catch_up_with_base(TensorImpl& view) {
  const TensorImpl* base = base_of(view);
  // Only a Function gives such a view a history, which cannot be derived again after a write. A
  // base that is still a leaf has had none.
  const bool was_written = base != nullptr && base->history && base->history.node != base->leaf;
  if (was_written && view.view_kind == ViewKind::kUntracked && view.history) {
    if (!grad_enabled) return;
    fail(call_name(),
         "a Function returned a view or an argument, whose base has since been changed in place; "
         "make it return a clone()");
  }
  view.revision = view.base->revision;
  if (base == nullptr || view.view_kind == ViewKind::kUntracked) return;
  if (!base->history) return replace_history(view, {});
  replace_history(view,
                  {std::make_shared<ReadWindow>(Edges{base->history}, base->array, view.array)});
}

void replace_history(TensorImpl& tensor, Edge history) {
  if (tensor.retains_grad && tensor.history) {
    std::erase_if(tensor.history.node->retained,
                  [&](const Node::Retained& entry) { return entry.holder.lock() == tensor.leaf; });
  }
  if (tensor.retains_grad && history)
    history.node->retained.push_back({history.output, tensor.leaf});
  tensor.history = std::move(history);
}

Leaf& leaf_of(const Tensor& tensor) {
  TensorImpl& impl = impl_of(tensor);
  if (!impl.leaf) {
    impl.leaf = std::make_shared<Leaf>();
    impl.leaf->sharding = gradient_sharding(impl.array);
  }
  return *impl.leaf;
}

void set_array(TensorImpl& tensor, Array array) {
  tensor.array = std::move(array);
  if (tensor.leaf) tensor.leaf->sharding = gradient_sharding(tensor.array);
}

Tensor view_of(const Tensor& source, Array array, ViewKind kind) {
  const TensorImpl& parent = impl_of(source);
  const bool parent_is_view = base_of(parent) != nullptr;
  if (parent_is_view) kind = std::max(kind, parent.view_kind);

  Tensor view = make_tensor(std::move(array));
  TensorImpl& impl = impl_of(view);
  impl.base = parent_is_view ? parent.base : source.getIntrusivePtr();
  impl.revision = impl.base->revision;
  impl.counts_writes = parent.counts_writes;
  impl.view_kind = grad_enabled ? kind : ViewKind::kUntracked;
  return view;
}

void become(const Tensor& target, const Tensor& view) {
  TensorImpl& impl = impl_of(target);
  if (is_tracked(target)) {
    check_tracked_write(impl, base_of(impl) != nullptr ? *impl.base : impl);
    replace_history(impl, history_of(view));
  }
  set_array(impl, array_of(view));
  if (impl.counts_writes) ++version_of(impl.array);
}

Tensor standalone(Tensor view) {
  impl_of(view).base.reset();
  return view;
}

Tensor frozen(const Tensor& tensor) {
  Tensor copy = make_tensor(copy_in_memory_order(array_of(tensor), snapshot));
  impl_of(copy).history = history_of(tensor);
  return copy;
}

void overwrite(const Tensor& target, const Tensor& value, Source source) {
  TensorImpl& impl = impl_of(target);
  if (must_unshard(array_of(value), impl.array)) return overwrite(target, unsharded(value), source);
  TensorImpl& root = base_of(impl) != nullptr ? *impl.base : impl;
  if (!grad_enabled || !(root.history || history_of(value))) {
    return write_elements(impl, array_of(value));
  }

  check_tracked_write(impl, root);
  check_not_own_data(target, value);
  Edge history = history_of(value);  // Before the write, as `value` may view the same base.
  write_elements(impl, array_of(value));

  // Then every path to the old elements already runs through `value`.
  const bool supersedes =
      source == Source::kComputedFromTarget && history && impl.array.numel() == root.array.numel();
  if (!supersedes || &impl != &root) {
    Edges inputs{supersedes ? Edge() : root.history, std::move(history)};
    history = {std::make_shared<WriteWindow>(std::move(inputs), root.array, impl.array)};
  }
  replace_history(root, std::move(history));
  ++root.revision;
}

}  // namespace tarry::core
