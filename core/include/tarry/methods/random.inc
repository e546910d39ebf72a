// Part of class Tensor: the methods that go with tarry/random.h.

Tensor& uniform_(double from = 0, double to = 1, const OptionalGenerator& generator = {}) const;
Tensor& normal_(double mean = 0, double std = 1, const OptionalGenerator& generator = {}) const;
// `mean` and `std` are those of the logarithm.
Tensor& log_normal_(double mean = 1, double std = 2, const OptionalGenerator& generator = {}) const;
Tensor& exponential_(double rate = 1, const OptionalGenerator& generator = {}) const;
Tensor& cauchy_(double median = 0, double sigma = 1, const OptionalGenerator& generator = {}) const;
// The number of trials up to and including the first success.
Tensor& geometric_(double p, const OptionalGenerator& generator = {}) const;
// Whole numbers in [from, to). With no `to`, up to the last before which the dtype has no gap.
Tensor& random_(const OptionalGenerator& generator = {}) const;
Tensor& random_(int64_t to, const OptionalGenerator& generator = {}) const;
Tensor& random_(int64_t from, std::optional<int64_t> to,
                const OptionalGenerator& generator = {}) const;
Tensor bernoulli(const OptionalGenerator& generator = {}) const;
Tensor bernoulli(double p, const OptionalGenerator& generator = {}) const;
Tensor& bernoulli_(double p = 0.5, const OptionalGenerator& generator = {}) const;
Tensor& bernoulli_(const Tensor& p, const OptionalGenerator& generator = {}) const;
Tensor multinomial(int64_t num_samples, bool replacement = false,
                   const OptionalGenerator& generator = {}) const;
