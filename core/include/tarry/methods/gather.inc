// Part of class Tensor: the methods that go with tarry/gather.h.

Tensor gather(int64_t dim, const Tensor& index, bool sparse_grad = false) const;
Tensor take_along_dim(const Tensor& indices, std::optional<int64_t> dim = {}) const;
Tensor index_select(int64_t dim, const Tensor& index) const;
Tensor take(const Tensor& index) const;

#define TARRY_MUTATOR(name, ...)  \
  Tensor name(__VA_ARGS__) const; \
  Tensor& name##_(__VA_ARGS__) const;
TARRY_MUTATOR(scatter, int64_t dim, const Tensor& index, const Tensor& source)
TARRY_MUTATOR(scatter, int64_t dim, const Tensor& index, const Scalar& value)
TARRY_MUTATOR(scatter_add, int64_t dim, const Tensor& index, const Tensor& source)
TARRY_MUTATOR(scatter, int64_t dim, const Tensor& index, const Tensor& source,
              std::string_view reduce)
TARRY_MUTATOR(scatter, int64_t dim, const Tensor& index, const Scalar& value,
              std::string_view reduce)
TARRY_MUTATOR(scatter_reduce, int64_t dim, const Tensor& index, const Tensor& source,
              std::string_view reduce, bool include_self = true)
TARRY_MUTATOR(index_copy, int64_t dim, const Tensor& index, const Tensor& source)
TARRY_MUTATOR(index_add, int64_t dim, const Tensor& index, const Tensor& source,
              const Scalar& alpha = 1)
TARRY_MUTATOR(index_reduce, int64_t dim, const Tensor& index, const Tensor& source,
              std::string_view reduce, bool include_self = true)
TARRY_MUTATOR(index_fill, int64_t dim, const Tensor& index, const Scalar& value)
TARRY_MUTATOR(index_fill, int64_t dim, const Tensor& index, const Tensor& value)
TARRY_MUTATOR(put, const Tensor& index, const Tensor& source, bool accumulate = false)
TARRY_MUTATOR(masked_scatter, const Tensor& mask, const Tensor& source)
#undef TARRY_MUTATOR
