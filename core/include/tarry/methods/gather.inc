// Part of class Tensor: the methods that go with tarry/gather.h.

Tensor gather(int64_t dim, const Tensor& index) const;
Tensor index_select(int64_t dim, const Tensor& index) const;
Tensor scatter(int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor scatter(int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor& scatter_(int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor& scatter_(int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor& scatter_add_(int64_t dim, const Tensor& index, const Tensor& source) const;
