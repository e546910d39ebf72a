// Reading and writing at positions that a tensor holds. An index out of range is found only when
// the op runs, so it is the first read of a result that throws.
//
//   tarry::Tensor chosen = scores.gather(1, labels.unsqueeze(1));
//   tarry::Tensor vectors = tarry::embedding(table, tokens);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index);
Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index);
// The rows of `weight`. Row `padding_idx`, if it is not negative, gets no gradient.
Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1);

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value);
Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);

}  // namespace tarry
