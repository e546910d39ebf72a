// Part of class Tensor: the methods that go with tarry/reductions.h and tarry/norms.h.

Tensor sum(std::optional<ScalarType> dtype = {}) const;
Tensor sum(OptionalIntArrayRef dims, bool keepdim = false,
           std::optional<ScalarType> dtype = {}) const;
Tensor mean(std::optional<ScalarType> dtype = {}) const;
Tensor mean(OptionalIntArrayRef dims, bool keepdim = false,
            std::optional<ScalarType> dtype = {}) const;
Tensor nansum(OptionalIntArrayRef dims = {}, bool keepdim = false,
              std::optional<ScalarType> dtype = {}) const;
Tensor nanmean(OptionalIntArrayRef dims = {}, bool keepdim = false,
               std::optional<ScalarType> dtype = {}) const;
Tensor prod(std::optional<ScalarType> dtype = {}) const;
Tensor prod(int64_t dim, bool keepdim = false, std::optional<ScalarType> dtype = {}) const;
Tensor logsumexp(IntArrayRef dims, bool keepdim = false) const;
Tensor count_nonzero(std::optional<int64_t> dim = {}) const;
Tensor count_nonzero(IntArrayRef dims) const;
Tensor count_nonzero(int64_t dim) const;
Tensor trace() const;

Tensor max() const;
Tensor max(const Tensor& other) const;
std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
Tensor min() const;
Tensor min(const Tensor& other) const;
std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
std::tuple<Tensor, Tensor> aminmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
Tensor argmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
Tensor argmin(std::optional<int64_t> dim = {}, bool keepdim = false) const;

Tensor var(bool unbiased) const;
Tensor var(int dim) const;
Tensor var(OptionalIntArrayRef dims, bool unbiased, bool keepdim = false) const;
Tensor var(OptionalIntArrayRef dims = {}, const std::optional<Scalar>& correction = {},
           bool keepdim = false) const;
Tensor std(bool unbiased) const;
Tensor std(int dim) const;
Tensor std(OptionalIntArrayRef dims, bool unbiased, bool keepdim = false) const;
Tensor std(OptionalIntArrayRef dims = {}, const std::optional<Scalar>& correction = {},
           bool keepdim = false) const;
Tensor cov(int64_t correction = 1) const;
Tensor corrcoef() const;

Tensor all() const;
Tensor all(int64_t dim, bool keepdim = false) const;
Tensor all(OptionalIntArrayRef dims, bool keepdim = false) const;
Tensor any() const;
Tensor any(int64_t dim, bool keepdim = false) const;
Tensor any(OptionalIntArrayRef dims, bool keepdim = false) const;
bool equal(const Tensor& other) const;
bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false) const;
bool is_nonzero() const;

Tensor cumsum(int64_t dim, std::optional<ScalarType> dtype = {}) const;
Tensor& cumsum_(int64_t dim, std::optional<ScalarType> dtype = {}) const;
Tensor cumprod(int64_t dim, std::optional<ScalarType> dtype = {}) const;
Tensor& cumprod_(int64_t dim, std::optional<ScalarType> dtype = {}) const;
Tensor logcumsumexp(int64_t dim) const;
std::tuple<Tensor, Tensor> cummax(int64_t dim) const;
std::tuple<Tensor, Tensor> cummin(int64_t dim) const;
Tensor diff(int64_t n = 1, int64_t dim = -1, const std::optional<Tensor>& prepend = {},
            const std::optional<Tensor>& append = {}) const;

Tensor norm(const Scalar& p = 2) const;
Tensor norm(const std::optional<Scalar>& p, ScalarType dtype) const;
Tensor norm(const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim = false) const;
Tensor norm(const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim, ScalarType dtype) const;
Tensor renorm(const Scalar& p, int64_t dim, const Scalar& maxnorm) const;
Tensor& renorm_(const Scalar& p, int64_t dim, const Scalar& maxnorm) const;
Tensor dist(const Tensor& other, const Scalar& p = 2) const;
