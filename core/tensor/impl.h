// What a Tensor points to, and the way between tensors and arrays.
#pragma once

#include <tarry/tensor.h>

#include "core/record/array.h"
#include "core/record/recycling.h"

namespace tarry::core {

class Node;
class Leaf;

// Where a tensor's gradient goes: to one output of a node. Empty if it needs none.
struct Edge {
  std::shared_ptr<Node> node;
  uint32_t output = 0;

  explicit operator bool() const { return node != nullptr; }
};

using Edges = RecycledVector<Edge>;

enum class ViewKind : uint8_t {
  kSingle,
  kOneOfMany,  // From unbind or split.
  kUntracked,  // Made while gradients were off.
};

struct TensorImpl {
  explicit TensorImpl(Array&& data) : array(std::move(data)) {}
  explicit TensorImpl(const Array& data) : array(data) {}

  Array array;

  // The rest belongs to core/autograd/history.h.
  Edge history;
  std::shared_ptr<Leaf> leaf;        // Holds grad(). Made on first use.
  std::shared_ptr<TensorImpl> base;  // For a view: the tensor, not itself a view, that it views.
  // Counts changes to `history`. A view keeps its base's count, and so can tell when it is behind.
  uint32_t revision = 0;
  ViewKind view_kind = ViewKind::kSingle;
  bool retains_grad = false;
  bool counts_writes = true;  // False for data() and its views.
};

[[noreturn]] void fail_undefined();

inline TensorImpl& impl_of(const Tensor& tensor) {
  if (!tensor.defined()) fail_undefined();
  return *tensor.unsafeGetTensorImpl();
}

inline const Array& array_of(const Tensor& tensor) { return impl_of(tensor).array; }

// A tensor with no history.
inline Tensor make_tensor(Array&& array) {
  return Tensor(make_recycled<TensorImpl>(std::move(array)));
}
inline Tensor make_tensor(const Array& array) { return Tensor(make_recycled<TensorImpl>(array)); }

// LibTorch spells "no tensor" in two ways.
inline bool is_given(const std::optional<Tensor>& tensor) { return tensor && tensor->defined(); }

}  // namespace tarry::core
