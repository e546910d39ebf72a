// Convolution and pooling. A convolution unfolds the whole batch, and is then one product for each
// group.
#include "ir/window.h"

#include <fmt/core.h>

#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/kernels/program.h"

namespace tarry::backend::cuda {
namespace {

using ir::Convolution;

// Runs `body`, a template of device/window.cuh, on `count` elements.
void add_windows(KernelBuilder& builder, std::string_view body, ScalarType dtype,
                 const Convolution& shape, const Array& from, const Array& to, int64_t count) {
  if (count == 0) return;
  const Function& function =
      MapProgram{"window", include("window.cuh"), fmt::format("{}<{}>", body, ir::name_of(dtype))}
          .request(builder);
  const MapShape map(count, 1, /*is_packed=*/false);
  builder.add([=, &function](const Launch& launch) {
    Words parameters = map.head();
    parameters.add(shape.rows, shape.columns, shape.images, shape.groups * shape.channels,
                   launch.address(from), launch.address(to));
    map.run(launch, function, parameters);
  });
}

// Of a dense array.
Array with_sizes(Array array, IntArrayRef sizes) {
  array.sizes = DimVector(sizes);
  array.strides = ir::dense_strides(sizes);
  return array;
}

Array transposed(Array array, size_t a, size_t b) {
  std::swap(array.sizes[a], array.sizes[b]);
  std::swap(array.strides[a], array.strides[b]);
  return array;
}

Array converted(KernelBuilder& builder, const Array& array, ScalarType dtype) {
  if (array.dtype == dtype) return dense(builder, array);
  Array copy = builder.temporary(dtype, array.sizes);
  if (copy.numel() > 0) add_copy(builder, copy, array);
  return copy;
}

// Puts x, w and y as one matrix for each group.
class Matrices {
 public:
  Matrices(KernelBuilder& builder, const Convolution& shape)
      : builder_(builder),
        shape_(shape),
        terms_(shape.channels * shape.taps()),
        columns_(shape.images * shape.positions()) {}

  Array blank_unfolded(ScalarType dtype) const {
    return builder_.temporary(dtype, {shape_.groups, terms_, columns_});
  }
  Array unfolded(const Array& x) const {
    Array matrices = blank_unfolded(x.dtype);
    add_windows(builder_, "Unfold", x.dtype, shape_, converted(builder_, x, x.dtype), matrices,
                shape_.groups * shape_.channels * columns_);
    return matrices;
  }
  Array weights(const Array& w, ScalarType dtype) const {
    return with_sizes(converted(builder_, w, dtype), {shape_.groups, shape_.filters, terms_});
  }
  Array outputs(const Array& y, ScalarType dtype) const {
    return with_sizes(converted(builder_, transposed(y, 0, 1), dtype),
                      {shape_.groups, shape_.filters, columns_});
  }

 private:
  KernelBuilder& builder_;
  Convolution shape_;
  int64_t terms_;
  int64_t columns_;
};

}  // namespace

void build_convolution(KernelBuilder& builder) {
  const Array a = builder.operand(0);
  const Array b = builder.operand(1);
  const Array result = builder.result(0);
  if (result.numel() == 0) return;
  const ir::OpDef& op = *builder.node().op;
  const auto shape = Convolution::of(op, builder.node().attrs, {a.sizes, b.sizes, result.sizes});
  const Matrices matrices(builder, shape);
  const ScalarType dtype = result.dtype;

  if (&op == &ir::ops::convolution) {
    const Array by_filter = builder.temporary(dtype, transposed(result, 0, 1).sizes);
    add_matmul(builder, matrices.weights(b, dtype), matrices.unfolded(a), by_filter);
    add_copy(builder, result, transposed(by_filter, 0, 1));
  } else if (&op == &ir::ops::convolution_weight) {
    add_matmul(builder, matrices.outputs(b, dtype), transposed(matrices.unfolded(a), 1, 2), result);
  } else {
    // The product gives only parts of sums, which must not be rounded.
    const ScalarType wide = ir::wide(dtype);
    const Array parts = matrices.blank_unfolded(wide);
    add_matmul(builder, transposed(matrices.weights(b, wide), 1, 2), matrices.outputs(a, wide),
               parts);
    add_windows(builder, "Fold", dtype, shape, parts, result, result.numel());
  }
}

void build_argmax_pool(KernelBuilder& builder) {
  const Array x = dense(builder, builder.operand(0));
  const Array result = builder.result(0);
  const auto [rows, columns] = ir::Pooling::of(builder.node().attrs, x.sizes, result.sizes);
  add_windows(builder, "ArgmaxPool", x.dtype, {.rows = rows, .columns = columns}, x, result,
              result.numel());
}

}  // namespace tarry::backend::cuda
