// Reading and writing at positions that a tensor holds. An index out of range is found only when
// the op runs, so it is the first read of a result that throws.
//
//   tarry::Tensor chosen = scores.gather(1, labels.unsqueeze(1));
//   tarry::Tensor vectors = tarry::embedding(table, tokens);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// ---- Reading. Gradients are always dense, so `sparse_grad` and `sparse` change nothing.

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool sparse_grad = false);
// As gather, but the two broadcast. With no `dim`, both are flattened.
Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim = {});
Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index);
// From the flattened tensor. A negative index counts from the end.
Tensor take(const Tensor& self, const Tensor& index);
// The rows of `weight`. Row `padding_idx`, if it is not negative, gets no gradient.
Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1,
                 bool scale_grad_by_freq = false, bool sparse = false);

// ---- Writing. Of several values that are stored at one position, the last stays.

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value);
Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
// `reduce` is "add" or "multiply".
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
               std::string_view reduce);
Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value,
               std::string_view reduce);
// `reduce` is "sum", "prod", "mean", "amax" or "amin".
Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self = true);

// The same for whole slices, which a vector chooses.
Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha = 1);
Tensor index_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                    std::string_view reduce, bool include_self = true);
Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value);
Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value);

// The inverse of take.
Tensor put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate = false);
// The elements of `source` in turn, wherever `mask` is true.
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);

// With -1 it reads the greatest index, and blocks.
Tensor one_hot(const Tensor& self, int64_t num_classes = -1);

}  // namespace tarry
