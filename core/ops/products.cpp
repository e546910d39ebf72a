// Every product here is one matmul node, or for an outer product one mul.
#include <tarry/pointwise.h>
#include <tarry/products.h>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

[[noreturn]] void fail_product(const Tensor& a, const Tensor& b, std::string_view rule) {
  fail(call_name(), "cannot multiply {} by {}: {}", describe(a), describe(b), rule);
}

// `inner` is the dimension of `b` that meets the last of `a`.
void check_factors(const Tensor& a, const Tensor& b, int64_t inner) {
  if (a.dim() == 0 || b.dim() == 0) fail_product(a, b, "each needs a dimension");
  if (a.dtype() != b.dtype()) fail_product(a, b, "their dtypes differ");
  if (a.size(-1) != b.size(inner)) fail_product(a, b, "the inner sizes differ");
  check_not_bool(a.dtype());
}

void check_matrices(const Tensor& a, const Tensor& b) {
  if (a.dim() != 2 || b.dim() != 2) fail_product(a, b, "both must be matrices");
  check_factors(a, b, 0);
}

// a[..., k] times the matrix b, as one product over all the rows of a. `bias` has at most b's
// columns, or is undefined.
Tensor rows_times(const Tensor& a, const Tensor& b, const Tensor& bias = {}) {
  DimVector sizes(a.sizes());
  sizes.back() = 1;
  const int64_t count = ir::numel(sizes);
  sizes.back() = b.size(1);
  const Tensor rows = a.dim() == 2 ? a : a.reshape({count, a.size(-1)});
  if (!bias.defined()) return reshaped(dispatch(ir::ops::matmul, {rows, b}), sizes);
  return reshaped(dispatch(ir::ops::matmul, {rows, b, bias.expand({count, b.size(1)})}), sizes);
}

Tensor batched(const Tensor& a, const Tensor& b) {
  const DimVector batch = broadcast_sizes(batch_sizes(a), batch_sizes(b));
  return dispatch(ir::ops::matmul, {with_batch(a, batch), with_batch(b, batch)});
}

Tensor without_dim(Tensor temporary, int64_t from_end) {
  DimVector sizes(temporary.sizes());
  sizes.erase(sizes.end() + from_end);
  return reshaped(std::move(temporary), sizes);
}

Tensor any_product(const Tensor& a, const Tensor& b) {
  if (b.dim() == 1) return without_dim(rows_times(a, b.unsqueeze(1)), -1);
  if (b.dim() == 2) return rows_times(a, b);
  if (a.dim() == 1) return without_dim(batched(a.unsqueeze(0), b), -2);
  return batched(a, b);
}

// What LibTorch calls the gradient of that.
const char* label_of_product(const Tensor& a, const Tensor& b) {
  if (a.dim() > 2 || b.dim() > 2) return "UnsafeViewBackward0";
  if (a.dim() == 2) return b.dim() == 2 ? "MmBackward0" : "MvBackward0";
  return b.dim() == 2 ? "SqueezeBackward4" : "DotBackward0";
}

void check_vectors(const Tensor& a, const Tensor& b) {
  if (a.dim() != 1 || b.dim() != 1) fail_product(a, b, "both must be vectors");
}

// beta * addend + alpha * product, in the addend's dtype. The product has been widened.
Tensor add_scaled(const Tensor& addend, const Tensor& product, const Scalar& beta,
                  const Scalar& alpha) {
  check_same_device(addend, product);
  const Tensor scaled = pointwise(ir::ops::mul, product.dtype(), {addend, beta});
  const Tensor kept = where(filled({}, beta.toBool(), beside(addend, kBool)), scaled, false);
  const Tensor sum =
      pointwise(ir::ops::mul, product.dtype(), {product, alpha}) + kept.expand(product.sizes());
  return sum.to(addend.dtype()).contiguous();
}

using Product = Tensor (*)(const Tensor&, const Tensor&);

Tensor add_product(Product product, const Tensor& addend, const Tensor& a, const Tensor& b,
                   const Scalar& beta, const Scalar& alpha) {
  check_same_dtype(a, b);
  check_same_dtype(addend, a);
  return add_scaled(addend, product(widened(a), widened(b)), beta, alpha);
}

Tensor summed_bmm(const Tensor& a, const Tensor& b) { return bmm(a, b).sum(0, false, a.dtype()); }

Tensor& store_product(Tensor& out, const Tensor& product) {
  check_same_dtype(out, product);
  return store_out(out, product);
}

}  // namespace

Tensor mm(const Tensor& self, const Tensor& other) {
  TARRY_CALL("mm");
  check_matrices(self, other);
  return dispatch(ir::ops::matmul, {self, other});
}

Tensor bmm(const Tensor& self, const Tensor& other) {
  TARRY_CALL("bmm");
  if (self.dim() != 3 || other.dim() != 3 || self.size(0) != other.size(0)) {
    fail_product(self, other, "both must be batches of equally many matrices");
  }
  check_factors(self, other, 1);
  return dispatch(ir::ops::matmul, {self, other});
}

Tensor matmul(const Tensor& self, const Tensor& other) {
  TARRY_CALL("matmul");
  check_factors(self, other, other.dim() > 1 ? -2 : 0);
  return labelled(any_product(self, other), {"matmul", label_of_product(self, other)});
}

Tensor mv(const Tensor& self, const Tensor& vector) {
  TARRY_CALL("mv");
  if (self.dim() != 2 || vector.dim() != 1) {
    fail_product(self, vector, "they must be a matrix and a vector");
  }
  return matmul(self, vector);
}

Tensor dot(const Tensor& self, const Tensor& other) {
  TARRY_CALL("dot");
  check_vectors(self, other);
  return matmul(self, other);
}

Tensor vdot(const Tensor& self, const Tensor& other) {
  TARRY_CALL("vdot");
  return dot(self, other);
}

Tensor outer(const Tensor& self, const Tensor& other) {
  TARRY_CALL("outer");
  check_vectors(self, other);
  return self.unsqueeze(1) * other;
}

Tensor ger(const Tensor& self, const Tensor& other) {
  TARRY_CALL("ger");
  return outer(self, other);
}

Tensor& mm_out(Tensor& out, const Tensor& self, const Tensor& other) {
  TARRY_CALL("mm_out");
  return store_product(out, mm(self, other));
}

Tensor& bmm_out(Tensor& out, const Tensor& self, const Tensor& other) {
  TARRY_CALL("bmm_out");
  return store_product(out, bmm(self, other));
}

Tensor& matmul_out(Tensor& out, const Tensor& self, const Tensor& other) {
  TARRY_CALL("matmul_out");
  return store_product(out, matmul(self, other));
}

Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b) {
  TARRY_CALL("addmm");
  check_matrices(a, b);
  check_same_dtype(self, a);
  return rows_times(a, b, self);
}

Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
             const Scalar& alpha) {
  TARRY_CALL("addmm");
  return add_product(mm, self, a, b, beta, alpha);
}

Tensor addmv(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
             const Scalar& alpha) {
  TARRY_CALL("addmv");
  return add_product(mv, self, a, b, beta, alpha);
}

Tensor baddbmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
               const Scalar& alpha) {
  TARRY_CALL("baddbmm");
  return add_product(bmm, self, a, b, beta, alpha);
}

Tensor addbmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
              const Scalar& alpha) {
  TARRY_CALL("addbmm");
  return add_product(summed_bmm, self, a, b, beta, alpha);
}

Tensor addr(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
            const Scalar& alpha) {
  TARRY_CALL("addr");
  const ScalarType dtype = promote_types(self.dtype(), promote_types(a.dtype(), b.dtype()));
  if (!isFloatingType(dtype) && (beta.isFloatingPoint() || alpha.isFloatingPoint())) {
    fail(call_name(), "beta and alpha must be whole for {}", ir::name_of(dtype));
  }
  if (dtype == kBool) return addr(self.to(kInt32), a, b, beta.toBool(), alpha.toBool()).to(kBool);
  return add_product(outer, self.to(dtype), a.to(dtype), b.to(dtype), beta, alpha);
}

Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias) {
  TARRY_CALL("linear");
  if (weight.dim() > 2) fail_product(input, weight, "the weight must be [outputs, inputs]");
  check_factors(input, weight, -1);
  if (!is_given(bias)) {
    return labelled(matmul(input, weight.t()), {"linear", label_of_product(input, weight)});
  }
  check_same_dtype(input, *bias);
  if (weight.dim() == 2 && bias->dim() <= 1) {
    return labelled(rows_times(input, weight.t(), *bias),
                    {"linear", input.dim() == 2 ? "AddmmBackward0" : "AddBackward0"});
  }
  const Tensor product = matmul(input, weight.t());
  return product + bias->expand(product.sizes());
}

}  // namespace tarry
