// Finding and counting values.
//
//   tarry::Tensor places = tarry::nonzero(x > 0);
//   tarry::Tensor grades = tarry::bucketize(scores, thresholds);
#pragma once

#include <tarry/tensor.h>

namespace tarry {

// ---- These record only.

// Where each value would go in the last dimension of `sorted`: before its equals, or with `right`
// or the side "right" after them. `sorter` is the argsort of a sequence that is not in order.
Tensor searchsorted(const Tensor& sorted, const Tensor& self, bool out_int32 = false,
                    bool right = false, std::optional<std::string_view> side = {},
                    const std::optional<Tensor>& sorter = {});
Tensor searchsorted(const Tensor& sorted, const Scalar& self, bool out_int32 = false,
                    bool right = false, std::optional<std::string_view> side = {},
                    const std::optional<Tensor>& sorter = {});
Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32 = false,
                 bool right = false);
Tensor bucketize(const Scalar& self, const Tensor& boundaries, bool out_int32 = false,
                 bool right = false);

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool assume_unique = false,
            bool invert = false);
Tensor isin(const Tensor& elements, const Scalar& test_element, bool assume_unique = false,
            bool invert = false);
Tensor isin(const Scalar& element, const Tensor& test_elements, bool assume_unique = false,
            bool invert = false);

// ---- The values decide a size or an error, so these read them, and block.

// A row of coordinates for each element that is not zero.
Tensor nonzero(const Tensor& self);
Tensor argwhere(const Tensor& self);
// The same, as a vector for each dimension.
std::vector<Tensor> nonzero_numpy(const Tensor& self);
std::vector<Tensor> where(const Tensor& condition);

Tensor masked_select(const Tensor& self, const Tensor& mask);

// The distinct values or slices, always in order; for each of the input, its place among them; and
// how often each occurs.
std::tuple<Tensor, Tensor> _unique(const Tensor& self, bool sorted = true,
                                   bool return_inverse = false);
std::tuple<Tensor, Tensor, Tensor> _unique2(const Tensor& self, bool sorted = true,
                                            bool return_inverse = false,
                                            bool return_counts = false);
std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, int64_t dim, bool sorted = true,
                                              bool return_inverse = false,
                                              bool return_counts = false);
// Merges only neighbours.
std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& self,
                                                      bool return_inverse = false,
                                                      bool return_counts = false,
                                                      std::optional<int64_t> dim = {});

Tensor bincount(const Tensor& self, const std::optional<Tensor>& weights = {},
                int64_t minlength = 0);
// Reads only if `min` equals `max`, which stands for the range of the data.
Tensor histc(const Tensor& self, int64_t bins = 100, const Scalar& min = 0, const Scalar& max = 0);

}  // namespace tarry
