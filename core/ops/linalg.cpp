// Chains, powers and inverses of matrices, and the products that need no matmul.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/products.h>
#include <tarry/shape.h>

#include "core/autograd/history.h"
#include "core/ops/compose.h"

namespace tarry {

using namespace core;

namespace {

// Multiplies matrices in the order that takes the fewest multiplications of numbers.
class Chain {
 public:
  explicit Chain(std::vector<Tensor> matrices)
      : matrices_(std::move(matrices)),
        best_(matrices_.size(), std::vector<Choice>(matrices_.size())) {
    for (const Tensor& matrix : matrices_) {
      if (matrix.dim() != 2) fail(call_name(), "{} is not a matrix", describe(matrix));
    }
    for (size_t last = 1; last < matrices_.size(); ++last) {
      for (size_t first = last; first-- > 0;) best_[first][last] = choose(first, last);
    }
  }

  Tensor product() const { return product(0, matrices_.size() - 1); }

 private:
  struct Choice {
    double cost = 0;
    size_t split = 0;  // The last matrix of the left part.
  };

  Choice choose(size_t first, size_t last) const {
    const double elements = static_cast<double>(matrices_[first].size(0)) * matrices_[last].size(1);
    Choice choice;
    for (size_t split = first; split < last; ++split) {
      const double cost = best_[first][split].cost + best_[split + 1][last].cost +
                          elements * matrices_[split].size(1);
      if (split == first || cost < choice.cost) choice = {cost, split};
    }
    return choice;
  }

  Tensor product(size_t first, size_t last) const {
    if (first == last) return matrices_[first];
    const size_t split = best_[first][last].split;
    const Tensor left = product(first, split);
    return mm(left, product(split + 1, last));
  }

  std::vector<Tensor> matrices_;
  std::vector<std::vector<Choice>> best_;
};

void check_square(const Tensor& matrices) {
  if (matrices.dim() < 2 || matrices.size(-1) != matrices.size(-2)) {
    fail(call_name(), "needs square matrices, but got {}", describe(matrices));
  }
}

Tensor identity_like(const Tensor& matrices) {
  return eye(matrices.size(-1), matrices.options()).expand(matrices.sizes());
}

struct Inversion {
  Tensor inverse;
  Tensor is_singular;
};

// Gauss-Jordan elimination with partial pivoting. Rows stay where they are until the end.
Inversion eliminate(const Tensor& matrices) {
  const int64_t n = matrices.size(-1);
  Tensor is_singular = filled({}, false, beside(matrices, kBool));
  if (matrices.numel() == 0) return {matrices.clone(), is_singular};
  const auto rows_at = [](const Tensor& table, const Tensor& rows) {
    DimVector sizes(rows.sizes());
    sizes.back() = table.size(-1);
    return table.gather(-2, rows.expand(sizes));
  };

  const Tensor row_numbers = arange(n, matrices.device()).unsqueeze(1);
  Tensor table = cat({matrices, identity_like(matrices)}, -1);
  Tensor is_used = filled({}, false, beside(matrices, kBool));
  std::vector<Tensor> pivot_rows;
  for (int64_t k = 0; k < n; ++k) {
    const Tensor column = table.narrow(-1, k, 1);
    pivot_rows.push_back(where(is_used, -1, column.abs()).argmax(-2, /*keepdim=*/true));
    const Tensor row = rows_at(table, pivot_rows.back());
    const Tensor pivot = row.narrow(-1, k, 1);
    const Tensor scaled = row / pivot;
    const Tensor is_pivot = row_numbers == pivot_rows.back();
    table = where(is_pivot, scaled, table - column * scaled);
    is_used = is_used | is_pivot;
    is_singular = is_singular | (pivot == 0).any();
  }
  return {rows_at(table.narrow(-1, n, n), cat(pivot_rows, -2)), is_singular};
}

// The gradient has a formula of its own, since the elimination's would keep n tables alive.
Tensor as_inverse_of(const Tensor& matrices, const Tensor& values) {
  if (!is_tracked(matrices)) return values.clone();
  return derived_from(matrices, values.clone(),
                      [source = frozen(matrices), values](const Tensor& gradient, IntArrayRef) {
                        const Tensor transposed = as_inverse_of(source, values).mT();
                        return -matmul(transposed, matmul(gradient, transposed));
                      });
}

}  // namespace

Tensor linalg_multi_dot(TensorList factors) {
  TARRY_CALL("linalg_multi_dot");
  if (factors.size() < 2)
    fail(call_name(), "needs two factors or more, but got {}", factors.size());
  std::vector<Tensor> matrices = factors.vec();
  DimVector sizes;
  if (factors.front().dim() == 1) matrices.front() = factors.front().unsqueeze(0);
  if (factors.back().dim() == 1) matrices.back() = factors.back().unsqueeze(1);
  Tensor product = Chain(std::move(matrices)).product();
  if (factors.front().dim() == 2) sizes.push_back(product.size(0));
  if (factors.back().dim() == 2) sizes.push_back(product.size(1));
  return reshaped(std::move(product), sizes);
}

Tensor chain_matmul(TensorList matrices) {
  TARRY_CALL("chain_matmul");
  if (matrices.empty()) fail(call_name(), "needs a matrix, but got none");
  const Tensor product = Chain(matrices.vec()).product();
  return matrices.size() == 1 ? product.clone() : product;
}

Tensor inverse(const Tensor& self) {
  TARRY_CALL("inverse");
  check_square(self);
  check_real(self.dtype());
  const Inversion result = eliminate(widened(self.detach()));
  if (result.is_singular.item<bool>()) fail(call_name(), "{} is singular", describe(self));
  return as_inverse_of(self, result.inverse.to(self.dtype()));
}

Tensor linalg_inv(const Tensor& self) {
  TARRY_CALL("linalg_inv");
  return inverse(self);
}

Tensor matrix_power(const Tensor& self, int64_t n) {
  TARRY_CALL("matrix_power");
  check_square(self);
  if (n == 0) return self.contiguous().clone().copy_(identity_like(self));
  if (n == 1) return self.contiguous().clone();
  Tensor square = n < 0 ? inverse(self) : self;
  Tensor result;
  for (uint64_t bits = n < 0 ? -static_cast<uint64_t>(n) : n; bits != 0; bits /= 2) {
    if (bits % 2 == 1) result = result.defined() ? matmul(result, square) : square;
    if (bits > 1) square = matmul(square, square);
  }
  return result;
}

Tensor linalg_matrix_power(const Tensor& self, int64_t n) {
  TARRY_CALL("linalg_matrix_power");
  return matrix_power(self, n);
}

Tensor kron(const Tensor& self, const Tensor& other) {
  TARRY_CALL("kron");
  const auto size_from_end = [](const Tensor& tensor, int64_t count) {
    return count <= tensor.dim() ? tensor.size(-count) : 1;
  };
  DimVector blocks;
  DimVector within_block;
  DimVector sizes;
  for (int64_t count = std::max(self.dim(), other.dim()); count > 0; --count) {
    blocks.append({size_from_end(self, count), 1});
    within_block.append({1, size_from_end(other, count)});
    sizes.push_back(size_from_end(self, count) * size_from_end(other, count));
  }
  return reshaped(self.reshape(blocks) * other.reshape(within_block), sizes).contiguous();
}

Tensor linalg_vecdot(const Tensor& self, const Tensor& other, int64_t dim) {
  TARRY_CALL("linalg_vecdot");
  check_real(self.dtype());
  check_same_dtype(self, other);
  if (self.dim() == 1 && other.dim() == 1) return dot(self, other);
  return (widened(self) * widened(other)).sum(dim).to(self.dtype());
}

Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim) {
  TARRY_CALL("linalg_cross");
  check_same_dtype(self, other);
  if (self.dim() != other.dim() || self.size(dim) != 3 || other.size(dim) != 3) {
    fail(call_name(), "{} and {} need equally many dimensions, with size 3 in dimension {}",
         describe(self), describe(other), dim);
  }
  const std::vector<Tensor> a = widened(self).unbind(dim);
  const std::vector<Tensor> b = widened(other).unbind(dim);
  const auto area = [&](int i, int j) { return a[i] * b[j] - a[j] * b[i]; };
  return stack({area(1, 2), area(2, 0), area(0, 1)}, dim).to(self.dtype());
}

Tensor cross(const Tensor& self, const Tensor& other, std::optional<int64_t> dim) {
  TARRY_CALL("cross");
  if (dim) return linalg_cross(self, other, *dim);
  const int64_t first =
      std::ranges::find(self.sizes().begin(), self.sizes().end(), 3) - self.sizes().begin();
  if (first == self.dim()) fail(call_name(), "{} has no dimension of size 3", describe(self));
  return linalg_cross(self, other, first);
}

}  // namespace tarry
