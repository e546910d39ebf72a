// Part of class Tensor: the methods that go with tarry/sorting.h.

Tensor argsort(int64_t dim = -1, bool descending = false) const;
Tensor argsort(int dim) const;
Tensor argsort(bool stable, int64_t dim = -1, bool descending = false) const;
Tensor msort() const;
std::tuple<Tensor, Tensor> sort(int64_t dim = -1, bool descending = false) const;
std::tuple<Tensor, Tensor> sort(std::optional<bool> stable, int64_t dim = -1,
                                bool descending = false) const;
std::tuple<Tensor, Tensor> topk(int64_t k, int64_t dim = -1, bool largest = true,
                                bool sorted = true) const;
std::tuple<Tensor, Tensor> kthvalue(int64_t k, int64_t dim = -1, bool keepdim = false) const;
std::tuple<Tensor, Tensor> mode(int64_t dim = -1, bool keepdim = false) const;
Tensor median() const;
Tensor nanmedian() const;
std::tuple<Tensor, Tensor> median(int64_t dim, bool keepdim = false) const;
std::tuple<Tensor, Tensor> nanmedian(int64_t dim, bool keepdim = false) const;
Tensor quantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                std::string_view interpolation = "linear") const;
Tensor quantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                std::string_view interpolation = "linear") const;
Tensor nanquantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                   std::string_view interpolation = "linear") const;
Tensor nanquantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                   std::string_view interpolation = "linear") const;
