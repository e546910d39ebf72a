#include "core/sharding/local.h"

#include <cmath>
#include <limits>

#include "ir/ops/ops.h"

namespace tarry::core {

Array empty_beside(const Array& model, IntArrayRef sizes) {
  return record(ir::ops::empty, {}, {}, ir::Type{model.dtype(), DimVector(sizes)}, model.device());
}

Array filled_beside(const Array& model, IntArrayRef sizes, const Scalar& value) {
  const ir::Type type{model.dtype(), DimVector(sizes)};
  return record(ir::ops::copy, {value}, {}, type, model.device());
}

Scalar identity_of(PartialOp op, ScalarType dtype) {
  if (op != PartialOp::MIN && op != PartialOp::MAX) return op == PartialOp::PRODUCT ? 1 : 0;
  return visit_scalar_type(dtype, [&]<typename T>(T) -> Scalar {
    if constexpr (std::is_integral_v<T>) {
      return op == PartialOp::MIN ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
    } else {
      return op == PartialOp::MIN ? HUGE_VAL : -HUGE_VAL;
    }
  });
}

Array compacted(Array array) {
  for (size_t dim = 0; dim < array.sizes.size(); ++dim) {
    if (array.strides[dim] == 0 && array.sizes[dim] > 1) array.sizes[dim] = 1;
  }
  return array;
}

Array expanded(Array array, IntArrayRef sizes) {
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (array.sizes[dim] != sizes[dim]) array.strides[dim] = 0;
    array.sizes[dim] = sizes[dim];
  }
  return array;
}

Array truncated(Array array, size_t count) {
  array.sizes.resize(count);
  array.strides.resize(count);
  return array;
}

Array regrouped(const Array& array, IntArrayRef sizes) {
  Array dense = array.is_contiguous() ? array : snapshot(array);
  dense.sizes = DimVector(sizes);
  dense.strides = ir::dense_strides(sizes);
  return dense;
}

}  // namespace tarry::core
