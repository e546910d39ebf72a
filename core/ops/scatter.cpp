// Writing at positions that a tensor holds.
#include <tarry/factories.h>
#include <tarry/gather.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/autograd/gradient.h"
#include "core/ops/compose.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

// Operands as the primitives take them: not 0-dim, and of one size in all dimensions but `dim`.
struct Scatter {
  Tensor base;
  int64_t dim;
  Tensor index;
  Tensor source;
};

// Applies `write` to the corner of `self` that the index spans.
Tensor scatter_with(const std::function<Tensor(const Scatter&)>& write, const Tensor& self,
                    int64_t dim, const Tensor& given_index, const Tensor& source) {
  dim = wrap_dim(dim, self.dim());
  check_same_dtype(self, source);
  check_same_device(self, given_index);
  check_same_device(self, source);
  const Tensor index = atleast_1d(as_indices(given_index));
  if (index.numel() == 0) {
    // The source still gets a gradient, of zeros: a rank with nothing to write may have to reduce
    // it.
    return any_tracked({source}) ? self - source.flatten().narrow(0, 0, 0).sum() : self.clone();
  }
  const Tensor base = spanned(self, index, dim);
  check_reachable(base, dim, index);
  Tensor corner = write({base, dim, index, spanned(source, index)});
  if (corner.numel() == self.numel()) return reshaped(std::move(corner), self.sizes());
  Tensor result = self.clone();
  spanned(result, index, dim).copy_(corner);
  return result;
}

Tensor stored(const Scatter& s) { return dispatch(ops::put, {s.base, s.index, s.source}, s.dim); }

Tensor summed(const Scatter& s, bool include_self) {
  const Tensor start = include_self ? s.base : s.base.scatter(s.dim, s.index, 0);
  return dispatch(ops::put_add, {start, s.index, s.source}, s.dim);
}

Tensor averaged(const Scatter& s, bool include_self) {
  const auto ones_as = [&](const Tensor& model) { return s.index.new_ones({}).expand_as(model); };
  const Tensor counts = summed({ones_as(s.base), s.dim, s.index, ones_as(s.index)}, include_self);
  const Tensor sums = summed(s, include_self);
  return sums.is_floating_point() ? sums / counts : floor_divide(sums, counts).to(sums.dtype());
}

// Folds `other` into `total` wherever it `applies`.
using Combine = Tensor (*)(const Tensor& total, const Tensor& other, const Tensor& applies);

Tensor times(const Tensor& total, const Tensor& other, const Tensor& applies) {
  return total * where(applies, other, true);
}

Tensor greater_of(const Tensor& total, const Tensor& other, const Tensor& applies) {
  return where(applies, maximum(total, other), total);
}

Tensor lesser_of(const Tensor& total, const Tensor& other, const Tensor& applies) {
  return where(applies, minimum(total, other), total);
}

// For the reductions that have no kernel. Sorting brings the elements for one position together, a
// scan that doubles its reach leaves their total in the last of them, and a put keeps the last.
Tensor folded(const Scatter& s, Combine combine, bool include_self) {
  const int64_t count = s.index.size(s.dim);
  const auto [keys, order] = s.index.sort(s.dim);
  Tensor totals = s.source.gather(s.dim, order);
  for (int64_t reach = 1; reach < count; reach *= 2) {
    const auto early = [&](const Tensor& line) { return line.slice(s.dim, 0, -reach); };
    const auto late = [&](const Tensor& line) { return line.slice(s.dim, reach); };
    const Tensor grown = combine(late(totals), early(totals), early(keys) == late(keys));
    totals = cat({totals.narrow(s.dim, 0, reach), grown}, s.dim);
  }
  const Tensor is_last = keys != keys.roll(-1, s.dim);
  is_last.select(s.dim, -1).fill_(true);
  if (include_self) totals = combine(totals, s.base.gather(s.dim, keys), is_last);
  return stored({s.base, s.dim, keys, where(is_last, totals, totals.detach())});
}

Tensor multiplied(const Scatter& s, bool include_self) { return folded(s, times, include_self); }

// The elements that equal the result share its gradient. As in LibTorch, the base is counted among
// them even where it was left out.
std::vector<Tensor> extremum_gradients(Context& c) {
  const int64_t dim = c.attrs()[0];
  const Tensor in_base = c.a() == c.result();
  const Tensor in_source = c.c() == c.result().gather(dim, c.b());
  const Tensor share = c.grad() / in_base.to(kInt64).scatter_add(dim, c.b(), in_source.to(kInt64));
  const Tensor of_base = in_base * share;
  return {c.attrs()[1] != 0 ? of_base : of_base.scatter(dim, c.b(), 0), Tensor(),
          in_source * share.gather(dim, c.b())};
}

template <Combine kCombine>
Tensor extremum(const Scatter& s, bool include_self) {
  constexpr int kAll = kA | kB | kC | kResult;
  static constexpr Gradient kGradient = {
      {kAll, [](Context& c) { return c.joint(extremum_gradients, 0); }},
      {},
      {kAll, [](Context& c) { return c.joint(extremum_gradients, 2); }}};
  Tensor result =
      folded({s.base.detach(), s.dim, s.index, s.source.detach()}, kCombine, include_self);
  if (any_tracked({s.base, s.source})) {
    track(kGradient, {s.base, s.index, s.source}, {s.dim, include_self ? 1 : 0}, result);
  }
  return result;
}

auto reduction_named(std::string_view name) {
  if (name == "sum") return &summed;
  if (name == "prod") return &multiplied;
  if (name == "mean") return &averaged;
  if (name == "amax" || name == "max") return &extremum<greater_of>;
  if (name == "amin" || name == "min") return &extremum<lesser_of>;
  fail(call_name(), "the reduction must be sum, prod, mean, amax or amin, but is '{}'", name);
}

Tensor repeated_for(const Tensor& index, const Scalar& value, const Tensor& self) {
  return full({}, value, self.options()).expand(index.sizes());
}

void check_vector(const Tensor& index) {
  if (index.dim() > 1) {
    fail(call_name(), "the index must be a vector, but is {}", describe(index));
  }
}

// The index for scatter that sends slice i of `source` to slice index[i] of `self`.
Tensor index_of_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  dim = wrap_dim(dim, self.dim());
  check_vector(index);
  DimVector sizes(atleast_1d(self).sizes());
  sizes[dim] = index.numel();
  if (atleast_1d(source).sizes() != sizes) {
    fail(call_name(), "{} indices into dim {} of {} need a source of sizes {}, but it is {}",
         index.numel(), dim, describe(self), ir::to_string(sizes), describe(source));
  }
  return along(as_indices(index), dim, sizes);
}

Tensor mask_of_slices(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self.dim());
  check_i64(index);
  check_vector(index);
  const int64_t size = self.dim() > 0 ? self.size(dim) : 1;
  const Tensor mask = zeros(size, beside(self, kBool)).scatter(0, wrapped(index, size), true);
  return self.dim() > 0 ? along(mask, dim, self.sizes()) : mask.view({});
}

}  // namespace

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  TARRY_CALL("scatter");
  return scatter_with(stored, self, dim, index, source);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  TARRY_CALL("scatter");
  return scatter(self, dim, index, repeated_for(index, value, self));
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  TARRY_CALL("scatter_add");
  return scatter_reduce(self, dim, index, source, "sum");
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
               std::string_view reduce) {
  TARRY_CALL("scatter");
  if (reduce != "add" && reduce != "multiply") {
    fail(call_name(), "the reduction must be add or multiply, but is '{}'", reduce);
  }
  return scatter_reduce(self, dim, index, source, reduce == "add" ? "sum" : "prod");
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value,
               std::string_view reduce) {
  TARRY_CALL("scatter");
  return scatter(self, dim, index, repeated_for(index, value, self), reduce);
}

Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self) {
  TARRY_CALL("scatter_reduce");
  const auto reduction = reduction_named(reduce);
  return scatter_with([&](const Scatter& s) { return reduction(s, include_self); }, self, dim,
                      index, source);
}

Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  TARRY_CALL("index_copy");
  check_i64(index);
  return scatter(self, dim, index_of_slices(self, dim, index, source), source);
}

Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha) {
  TARRY_CALL("index_add");
  const Tensor terms = alpha.toDouble() == 1 ? source : source * source.new_full({}, alpha);
  return scatter_add(self, dim, index_of_slices(self, dim, index, source), terms);
}

Tensor index_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                    std::string_view reduce, bool include_self) {
  TARRY_CALL("index_reduce");
  if (reduce == "sum") fail(call_name(), "does not sum; use index_add()");
  return scatter_reduce(self, dim, index_of_slices(self, dim, index, source), source, reduce,
                        include_self);
}

Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  TARRY_CALL("index_fill");
  return masked_fill(self, mask_of_slices(self, dim, index), value);
}

Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value) {
  TARRY_CALL("index_fill");
  return masked_fill(self, mask_of_slices(self, dim, index), value);
}

Tensor put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  TARRY_CALL("put");
  check_i64(index);
  if (index.numel() != source.numel()) {
    fail(call_name(), "{} and {} must have as many elements", describe(index), describe(source));
  }
  const Tensor places = wrapped(index, self.numel()).flatten();
  return reshaped(accumulate ? scatter_add(self.flatten(), 0, places, source.flatten())
                             : scatter(self.flatten(), 0, places, source.flatten()),
                  self.sizes());
}

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  TARRY_CALL("masked_scatter");
  check_same_dtype(self, source);
  if (mask.dtype() != kBool) fail(call_name(), "the mask must be bool, but is {}", describe(mask));
  const DimVector sizes = broadcast_sizes(self.sizes(), mask.sizes());
  const Tensor flags = mask.expand(sizes).flatten();
  // The elements that stay read a spare one in front, so that only a short source is flagged.
  const Tensor supply = constant_pad_nd(source.flatten(), {1, 0});
  const Tensor dealt = supply.gather(0, where(flags, flags.cumsum(0), 0));
  return where(mask, dealt.view(sizes), self).contiguous();
}

Tensor one_hot(const Tensor& self, int64_t num_classes) {
  TARRY_CALL("one_hot");
  check_i64(self);
  if (num_classes == -1 && self.numel() > 0) num_classes = self.max().item<int64_t>() + 1;
  if (num_classes <= 0) {
    fail(call_name(), "needs at least one class, but has {} for {}", num_classes, describe(self));
  }
  DimVector sizes(self.sizes());
  sizes.push_back(num_classes);
  return self.new_zeros(sizes).scatter(-1, self.unsqueeze(-1), 1);
}

}  // namespace tarry
