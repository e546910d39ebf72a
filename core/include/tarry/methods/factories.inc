// Part of class Tensor: the methods that go with tarry/factories.h.

// By default with this tensor's dtype and device.
Tensor new_empty(IntArrayRef size, TensorOptions options = {}) const;
Tensor new_zeros(IntArrayRef size, TensorOptions options = {}) const;
Tensor new_ones(IntArrayRef size, TensorOptions options = {}) const;
Tensor new_full(IntArrayRef size, const Scalar& value, TensorOptions options = {}) const;
