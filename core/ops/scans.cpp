// Running sums, products and extremes, and differences.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/reductions.h>
#include <tarry/shape.h>

#include "core/ops/axes.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

using Combine = Tensor (*)(const Tensor& earlier, const Tensor& later);

// An associative op's scan in log2(size) rounds, each of which doubles the run of elements that a
// result covers. Unlike exp(cumsum(log(x))), it holds at zero, and so do its gradients.
Tensor scan(Combine combine, const Tensor& x, int64_t dim) {
  dim = wrap_dim(dim, x.dim());
  const int64_t size = x.dim() > 0 ? x.size(dim) : 1;
  Tensor result = x.clone();
  for (int64_t run = 1; run < size; run *= 2) {
    const Tensor joined =
        combine(result.narrow(dim, 0, size - run), result.narrow(dim, run, size - run));
    result = cat({result.narrow(dim, 0, run), joined}, dim);
  }
  return result.contiguous();
}

// The product of a run may overflow where no product from the start does. So this works in f64, and
// a product that has reached zero stays there for as long as the factors are finite.
Tensor real_products(const Tensor& x, int64_t dim) {
  const Tensor products = scan(mul, x.to(kFloat64), dim);
  const Tensor is_zero = ((products == 0).cumsum(dim) > 0) & ((~x.isfinite()).cumsum(dim) == 0);
  return where(is_zero & products.isnan(), 0, products).to(x.dtype()).contiguous();
}

// The values are read at the positions, so that those alone get the gradient.
std::tuple<Tensor, Tensor> running_extreme(Combine extreme, const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.dim());
  if (self.dim() == 0) return {self.clone(), zeros({}, beside(self, kInt64))};
  DimVector line(self.dim(), 1);
  line[dim] = self.size(dim);
  const Tensor positions = arange(self.size(dim), beside(self, kInt64)).view(line);
  const Tensor is_record = (self == scan(extreme, self.detach(), dim)) | self.isnan();
  const Tensor indices = scan(maximum, where(is_record, positions, 0), dim);
  return {self.gather(dim, indices), indices};
}

ScalarType own_dtype(const Tensor& target, std::optional<ScalarType> requested) {
  if (requested && *requested != target.dtype()) {
    fail(call_name(), "cannot make {} into {}", describe(target), ir::name_of(*requested));
  }
  return target.dtype();
}

}  // namespace

Tensor cumsum(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype) {
  TARRY_CALL("cumsum");
  dim = wrap_dim(dim, self.dim());
  const Tensor x = self.to(accumulation_type(self, dtype));
  check_not_bool(x.dtype());
  return x.dim() == 0 ? x.clone() : dispatch(ir::ops::cumsum, {x}, dim);
}

Tensor cumprod(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype) {
  TARRY_CALL("cumprod");
  const Tensor x = self.to(accumulation_type(self, dtype));
  check_not_bool(x.dtype());
  return x.is_floating_point() ? real_products(x, dim) : scan(mul, x, dim);
}

Tensor& Tensor::cumsum_(int64_t dim, std::optional<ScalarType> dtype) const {
  TARRY_CALL("cumsum_");
  return in_place(*this, tarry::cumsum, dim, own_dtype(*this, dtype));
}

Tensor& Tensor::cumprod_(int64_t dim, std::optional<ScalarType> dtype) const {
  TARRY_CALL("cumprod_");
  return in_place(*this, tarry::cumprod, dim, own_dtype(*this, dtype));
}

Tensor logcumsumexp(const Tensor& self, int64_t dim) {
  TARRY_CALL("logcumsumexp");
  check_real(self.dtype());
  return scan(logaddexp, widened(self), dim).to(self.dtype());
}

std::tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim) {
  TARRY_CALL("cummax");
  return running_extreme(maximum, self, dim);
}

std::tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim) {
  TARRY_CALL("cummin");
  return running_extreme(minimum, self, dim);
}

Tensor diff(const Tensor& self, int64_t n, int64_t dim, const std::optional<Tensor>& prepend,
            const std::optional<Tensor>& append) {
  TARRY_CALL("diff");
  dim = existing_dim(self, dim);
  if (n < 0) fail(call_name(), "the order must be at least 0, but is {}", n);
  if (n == 0) return self.clone();
  std::vector<Tensor> parts = {self};
  if (is_given(prepend)) parts.insert(parts.begin(), *prepend);
  if (is_given(append)) parts.push_back(*append);
  Tensor x = parts.size() > 1 ? cat(parts, dim) : self;
  do {
    const Tensor later = x.slice(dim, 1);
    const Tensor earlier = x.slice(dim, 0, -1);
    x = x.dtype() == kBool ? later ^ earlier : later - earlier;
  } while (--n > 0 && x.size(dim) > 0);
  return x;
}

}  // namespace tarry
