// Part of class Tensor: the methods that go with tarry/products.h.

Tensor mm(const Tensor& other) const;
Tensor bmm(const Tensor& other) const;
Tensor matmul(const Tensor& other) const;
Tensor mv(const Tensor& vector) const;
Tensor dot(const Tensor& other) const;
Tensor vdot(const Tensor& other) const;
Tensor inner(const Tensor& other) const;
Tensor outer(const Tensor& other) const;
Tensor ger(const Tensor& other) const;
Tensor kron(const Tensor& other) const;
Tensor cross(const Tensor& other, std::optional<int64_t> dim = {}) const;
Tensor matrix_power(int64_t n) const;
Tensor inverse() const;

Tensor addmm(const Tensor& a, const Tensor& b) const;
Tensor addmm(const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha = 1) const;
Tensor& addmm_(const Tensor& a, const Tensor& b) const;
Tensor& addmm_(const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha = 1) const;

#define TARRY_ADDED_PRODUCT(name)                                                                \
  Tensor name(const Tensor& a, const Tensor& b, const Scalar& beta = 1, const Scalar& alpha = 1) \
      const;                                                                                     \
  Tensor& name##_(const Tensor& a, const Tensor& b, const Scalar& beta = 1,                      \
                  const Scalar& alpha = 1) const;
TARRY_ADDED_PRODUCT(addmv)
TARRY_ADDED_PRODUCT(addr)
TARRY_ADDED_PRODUCT(addbmm)
TARRY_ADDED_PRODUCT(baddbmm)
#undef TARRY_ADDED_PRODUCT
