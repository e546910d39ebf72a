// Part of class Tensor: the methods that go with tarry/shape.h.

Tensor view(IntArrayRef size) const;
Tensor view_as(const Tensor& other) const;
Tensor reshape(IntArrayRef shape) const;
Tensor reshape_as(const Tensor& other) const;
Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
Tensor ravel() const;
Tensor alias() const;
Tensor unflatten(int64_t dim, IntArrayRef sizes) const;
Tensor squeeze() const;
Tensor squeeze(int64_t dim) const;
Tensor squeeze(IntArrayRef dims) const;
Tensor unsqueeze(int64_t dim) const;
Tensor transpose(int64_t dim0, int64_t dim1) const;
Tensor swapaxes(int64_t dim0, int64_t dim1) const;
Tensor swapdims(int64_t dim0, int64_t dim1) const;
Tensor t() const;
Tensor mT() const;  // Swaps the last two dimensions.
Tensor mH() const;
Tensor adjoint() const;
Tensor numpy_T() const;  // Reverses them all.
Tensor permute(IntArrayRef dims) const;
Tensor movedim(int64_t source, int64_t destination) const;
Tensor movedim(IntArrayRef source, IntArrayRef destination) const;
Tensor moveaxis(int64_t source, int64_t destination) const;
Tensor moveaxis(IntArrayRef source, IntArrayRef destination) const;
Tensor expand(IntArrayRef size) const;
Tensor expand_as(const Tensor& other) const;
Tensor broadcast_to(IntArrayRef size) const;
Tensor sum_to_size(IntArrayRef size) const;  // Sums over what expanding from `size` would add.
Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
Tensor slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
             std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
Tensor select(int64_t dim, int64_t index) const;
Tensor operator[](int64_t index) const;
Tensor operator[](const Scalar& index) const;
Tensor operator[](const Tensor& index) const;  // Reads the 0-dim `index`.
Tensor diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const;
// Windows along `dim`, one every `step` elements, whose own elements are a new last dimension.
Tensor unfold(int64_t dim, int64_t size, int64_t step) const;
Tensor as_strided(IntArrayRef size, IntArrayRef stride,
                  std::optional<int64_t> storage_offset = {}) const;

// These change what every handle to this tensor views.
Tensor& squeeze_() const;
Tensor& squeeze_(int64_t dim) const;
Tensor& squeeze_(IntArrayRef dims) const;
Tensor& unsqueeze_(int64_t dim) const;
Tensor& transpose_(int64_t dim0, int64_t dim1) const;
Tensor& swapaxes_(int64_t dim0, int64_t dim1) const;
Tensor& swapdims_(int64_t dim0, int64_t dim1) const;
Tensor& t_() const;
Tensor& as_strided_(IntArrayRef size, IntArrayRef stride,
                    std::optional<int64_t> storage_offset = {}) const;
// Keeps the storage's elements, in their order there. If it needs more, the tensor moves to a
// larger copy of the storage, which its earlier views do not share.
Tensor& resize_(IntArrayRef size, std::optional<MemoryFormat> memory_format = {}) const;
Tensor& resize_as_(const Tensor& other, std::optional<MemoryFormat> memory_format = {}) const;
Tensor& set_() const;
Tensor& set_(const Tensor& source) const;
Tensor& set_(const Tensor& source, int64_t offset, IntArrayRef size, IntArrayRef stride = {}) const;

std::vector<Tensor> unbind(int64_t dim = 0) const;
std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
std::vector<Tensor> split(int64_t split_size, int64_t dim = 0) const;
std::vector<Tensor> split(IntArrayRef split_sizes, int64_t dim = 0) const;
std::vector<Tensor> split_with_sizes(IntArrayRef split_sizes, int64_t dim = 0) const;
std::vector<Tensor> tensor_split(int64_t sections, int64_t dim = 0) const;
std::vector<Tensor> tensor_split(IntArrayRef indices, int64_t dim = 0) const;
std::vector<Tensor> vsplit(int64_t sections) const;
std::vector<Tensor> vsplit(IntArrayRef indices) const;
std::vector<Tensor> hsplit(int64_t sections) const;
std::vector<Tensor> hsplit(IntArrayRef indices) const;
std::vector<Tensor> dsplit(int64_t sections) const;
std::vector<Tensor> dsplit(IntArrayRef indices) const;

Tensor narrow_copy(int64_t dim, int64_t start, int64_t length) const;
Tensor select_scatter(const Tensor& source, int64_t dim, int64_t index) const;
Tensor slice_scatter(const Tensor& source, int64_t dim = 0,
                     std::optional<int64_t> start = std::nullopt,
                     std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
Tensor repeat(IntArrayRef repeats) const;
Tensor tile(IntArrayRef dims) const;
Tensor repeat_interleave(int64_t repeats, std::optional<int64_t> dim = {},
                         std::optional<int64_t> output_size = {}) const;
Tensor repeat_interleave(const Tensor& repeats, std::optional<int64_t> dim = {},
                         std::optional<int64_t> output_size = {}) const;
Tensor flip(IntArrayRef dims) const;
Tensor fliplr() const;
Tensor flipud() const;
Tensor roll(IntArrayRef shifts, IntArrayRef dims = {}) const;
Tensor rot90(int64_t k = 1, IntArrayRef dims = {0, 1}) const;
Tensor diag(int64_t diagonal = 0) const;
Tensor diagflat(int64_t offset = 0) const;
Tensor diag_embed(int64_t offset = 0, int64_t dim1 = -2, int64_t dim2 = -1) const;
// With `wrap`, the diagonal of a tall matrix starts again after skipping a row.
Tensor& fill_diagonal_(const Scalar& value, bool wrap = false) const;
