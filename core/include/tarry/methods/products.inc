// Part of class Tensor: the methods that go with tarry/products.h.

Tensor mm(const Tensor& other) const;
Tensor bmm(const Tensor& other) const;
Tensor matmul(const Tensor& other) const;
Tensor addmm(const Tensor& a, const Tensor& b) const;
Tensor addmm(const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha = 1) const;
