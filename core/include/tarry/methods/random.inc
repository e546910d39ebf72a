// Part of class Tensor: the methods that go with tarry/random.h.

Tensor& uniform_(double from = 0, double to = 1) const;
Tensor& normal_(double mean = 0, double std = 1) const;
Tensor bernoulli() const;
Tensor& bernoulli_(double p = 0.5) const;
Tensor multinomial(int64_t num_samples, bool replacement = false) const;
