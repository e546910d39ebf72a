// Part of class Tensor: the methods that go with tarry/shape.h.

Tensor view(IntArrayRef size) const;
Tensor view_as(const Tensor& other) const;
Tensor reshape(IntArrayRef shape) const;
Tensor reshape_as(const Tensor& other) const;
Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
Tensor unflatten(int64_t dim, IntArrayRef sizes) const;
Tensor squeeze() const;
Tensor squeeze(int64_t dim) const;
Tensor squeeze(IntArrayRef dims) const;
Tensor unsqueeze(int64_t dim) const;
Tensor transpose(int64_t dim0, int64_t dim1) const;
Tensor t() const;
Tensor mT() const;
Tensor permute(IntArrayRef dims) const;
Tensor expand(IntArrayRef size) const;
Tensor expand_as(const Tensor& other) const;
Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
Tensor slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
             std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
Tensor select(int64_t dim, int64_t index) const;
Tensor operator[](int64_t index) const;
Tensor operator[](const Tensor& index) const;  // Reads the 0-dim `index`.
std::vector<Tensor> unbind(int64_t dim = 0) const;
std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
std::vector<Tensor> split(int64_t split_size, int64_t dim = 0) const;
std::vector<Tensor> split(IntArrayRef split_sizes, int64_t dim = 0) const;
std::vector<Tensor> split_with_sizes(IntArrayRef split_sizes, int64_t dim = 0) const;
Tensor repeat(IntArrayRef repeats) const;
