// Part of class Tensor: the methods that go with tarry/layers.h.

Tensor softmax(int64_t dim, std::optional<ScalarType> dtype = {}) const;
Tensor log_softmax(int64_t dim, std::optional<ScalarType> dtype = {}) const;
