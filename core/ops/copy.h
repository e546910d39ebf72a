// Copies, and how every in-place op is made from its functional form.
#pragma once

#include "core/autograd/history.h"

namespace tarry::core {

// A contiguous tensor with a storage of its own. Free if `source` is all of its storage, in order.
Tensor dense_copy(const Tensor& source);

// A tensor with a storage of its own, laid out as `format` says.
Tensor copy_in(MemoryFormat format, const Tensor& source);

// Writes a result computed from `target` back to it, if its sizes and dtype allow.
Tensor& store(const Tensor& target, const Tensor& result);

// The same for an op's _out form, which resizes `out` and refuses gradients.
Tensor& store_out(Tensor& out, const Tensor& result);

inline bool is_tracked_argument(const Tensor& tensor) { return is_tracked(tensor); }
inline bool is_tracked_argument(const std::optional<Tensor>& tensor) {
  return is_given(tensor) && is_tracked(*tensor);
}
template <typename Other>
bool is_tracked_argument(const Other& /*not_a_tensor*/) {
  return false;
}

// target = op(target, arguments...). A gradient may save the target, so then `op` gets a copy.
template <typename Op, typename... Arguments>
Tensor& in_place(const Tensor& target, Op op, const Arguments&... arguments) {
  if ((is_tracked(target) || ... || is_tracked_argument(arguments))) {
    return store(target, op(frozen(target), arguments...));
  }
  return store(target, op(target, arguments...));
}

}  // namespace tarry::core
