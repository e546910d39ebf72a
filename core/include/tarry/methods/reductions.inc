// Part of class Tensor: the methods that go with tarry/reductions.h.

Tensor sum(std::optional<ScalarType> dtype = {}) const;
Tensor sum(IntArrayRef dims, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
Tensor mean(std::optional<ScalarType> dtype = {}) const;
Tensor mean(IntArrayRef dims, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
Tensor prod(std::optional<ScalarType> dtype = {}) const;
Tensor prod(int64_t dim, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
Tensor max() const;
Tensor max(const Tensor& other) const;
std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
Tensor min() const;
Tensor min(const Tensor& other) const;
std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
Tensor argmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
Tensor argmin(std::optional<int64_t> dim = {}, bool keepdim = false) const;
Tensor var(bool unbiased = true) const;
Tensor var(int dim) const;
Tensor var(IntArrayRef dims, bool unbiased = true, bool keepdim = false) const;
Tensor std(bool unbiased = true) const;
Tensor std(int dim) const;
Tensor std(IntArrayRef dims, bool unbiased = true, bool keepdim = false) const;
Tensor norm(const Scalar& p = 2) const;
Tensor norm(const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim = false) const;
Tensor all() const;
Tensor all(int64_t dim, bool keepdim = false) const;
Tensor any() const;
Tensor any(int64_t dim, bool keepdim = false) const;
Tensor cumsum(int64_t dim, std::optional<ScalarType> dtype = {}) const;
bool equal(const Tensor& other) const;
bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false) const;
