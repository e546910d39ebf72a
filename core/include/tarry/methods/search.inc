// Part of class Tensor: the methods that go with tarry/search.h.

Tensor nonzero() const;
Tensor argwhere() const;
std::vector<Tensor> nonzero_numpy() const;
Tensor masked_select(const Tensor& mask) const;
Tensor bincount(const std::optional<Tensor>& weights = {}, int64_t minlength = 0) const;
Tensor histc(int64_t bins = 100, const Scalar& min = 0, const Scalar& max = 0) const;
