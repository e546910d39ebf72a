// Part of class Tensor: the methods that go with tarry/pointwise.h.

#define TARRY_PREDICATE(name) Tensor name() const;
#define TARRY_UNARY(name) \
  Tensor name() const;    \
  Tensor& name##_() const;
#define TARRY_BINARY(name)                    \
  Tensor name(const Tensor& other) const;     \
  Tensor name(const Scalar& other) const;     \
  Tensor& name##_(const Tensor& other) const; \
  Tensor& name##_(const Scalar& other) const;
#define TARRY_OPERATOR(name, symbol, assigning)    \
  Tensor& operator assigning(const Tensor& other); \
  Tensor& operator assigning(const Scalar& other);
#define TARRY_PYTHON(name, plain, assigning)    \
  Tensor plain(const Tensor& other) const;      \
  Tensor plain(const Scalar& other) const;      \
  Tensor& assigning(const Tensor& other) const; \
  Tensor& assigning(const Scalar& other) const;
TARRY_PREDICATE_OPS(TARRY_PREDICATE)
TARRY_UNARY_OPS(TARRY_UNARY)
TARRY_BINARY_OPS(TARRY_BINARY)
TARRY_ARITHMETIC_OPERATORS(TARRY_OPERATOR)
TARRY_PYTHON_OPERATORS(TARRY_PYTHON)
#undef TARRY_PREDICATE
#undef TARRY_UNARY
#undef TARRY_BINARY
#undef TARRY_OPERATOR
#undef TARRY_PYTHON

Tensor operator-() const;
Tensor operator~() const;
Tensor add(const Tensor& other, const Scalar& alpha) const;
Tensor add(const Scalar& other, const Scalar& alpha) const;
Tensor& add_(const Tensor& other, const Scalar& alpha) const;
Tensor& add_(const Scalar& other, const Scalar& alpha) const;
Tensor sub(const Tensor& other, const Scalar& alpha) const;
Tensor sub(const Scalar& other, const Scalar& alpha) const;
Tensor& sub_(const Tensor& other, const Scalar& alpha) const;
Tensor& sub_(const Scalar& other, const Scalar& alpha) const;
Tensor subtract(const Tensor& other, const Scalar& alpha) const;
Tensor subtract(const Scalar& other, const Scalar& alpha) const;
Tensor& subtract_(const Tensor& other, const Scalar& alpha) const;
Tensor& subtract_(const Scalar& other, const Scalar& alpha) const;
Tensor div(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
Tensor div(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
Tensor& div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
Tensor& div_(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
Tensor divide(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
Tensor divide(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
Tensor& divide_(const Tensor& other, std::optional<std::string_view> rounding_mode) const;
Tensor& divide_(const Scalar& other, std::optional<std::string_view> rounding_mode) const;
Tensor float_power(const Tensor& exponent) const;
Tensor float_power(const Scalar& exponent) const;
Tensor& float_power_(const Tensor& exponent) const;
Tensor& float_power_(const Scalar& exponent) const;
Tensor round(int64_t decimals) const;
Tensor& round_(int64_t decimals) const;
Tensor logit(std::optional<double> eps = {}) const;
Tensor& logit_(std::optional<double> eps = {}) const;
Tensor nan_to_num(std::optional<double> nan = {}, std::optional<double> posinf = {},
                  std::optional<double> neginf = {}) const;
Tensor& nan_to_num_(std::optional<double> nan = {}, std::optional<double> posinf = {},
                    std::optional<double> neginf = {}) const;
Tensor clamp(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
Tensor& clamp_(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
Tensor clamp(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
Tensor& clamp_(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
Tensor clip(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
Tensor clip(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
Tensor& clip_(const std::optional<Scalar>& min, const std::optional<Scalar>& max = {}) const;
Tensor& clip_(const std::optional<Tensor>& min, const std::optional<Tensor>& max = {}) const;
Tensor where(const Tensor& condition, const Tensor& other) const;
Tensor where(const Tensor& condition, const Scalar& other) const;
Tensor masked_fill(const Tensor& mask, const Scalar& value) const;
Tensor masked_fill(const Tensor& mask, const Tensor& value) const;
Tensor& masked_fill_(const Tensor& mask, const Scalar& value) const;
Tensor& masked_fill_(const Tensor& mask, const Tensor& value) const;
Tensor lerp(const Tensor& end, const Scalar& weight) const;
Tensor lerp(const Tensor& end, const Tensor& weight) const;
Tensor& lerp_(const Tensor& end, const Scalar& weight) const;
Tensor& lerp_(const Tensor& end, const Tensor& weight) const;
Tensor addcmul(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
Tensor& addcmul_(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
Tensor addcdiv(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
Tensor& addcdiv_(const Tensor& a, const Tensor& b, const Scalar& value = 1) const;
Tensor tril(int64_t diagonal = 0) const;
Tensor& tril_(int64_t diagonal = 0) const;
Tensor triu(int64_t diagonal = 0) const;
Tensor& triu_(int64_t diagonal = 0) const;
Tensor isclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false) const;
