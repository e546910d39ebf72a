// Part of class Tensor: the methods that go with tarry/indexing.h.

Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values) const;
Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Scalar& value) const;
Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices,
                   const Tensor& values) const;
Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices, const Scalar& value) const;

Tensor index(const IndexList& indices) const;
Tensor index_put(const IndexList& indices, const Tensor& values, bool accumulate = false) const;
Tensor& index_put_(const IndexList& indices, const Tensor& values, bool accumulate = false) const;
