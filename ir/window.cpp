#include "ir/window.h"

#include "ir/ops/ops.h"

namespace tarry::ir {
namespace {

// `axis` is 0 for the height and 1 for the width.
Window window_of(IntArrayRef attrs, size_t axis, int64_t pixels, int64_t taps, int64_t positions) {
  return {pixels, taps, positions, attrs[axis], attrs[2 + axis], attrs[4 + axis]};
}

Attrs attrs_of(const Window& rows, const Window& columns, IntArrayRef rest) {
  Attrs attrs = {rows.stride,     columns.stride, rows.padding,
                 columns.padding, rows.dilation,  columns.dilation};
  attrs.append(rest);
  return attrs;
}

}  // namespace

Convolution Convolution::of(const OpDef& op, IntArrayRef attrs, ArrayRef<IntArrayRef> shapes) {
  IntArrayRef x = shapes[0];
  IntArrayRef w = shapes[1];
  IntArrayRef y = shapes[2];
  if (&op == &ops::convolution_input) std::swap(x, y);
  if (&op == &ops::convolution_weight) std::swap(w, y);
  const int64_t groups = attrs[6];
  return {.images = x[0],
          .groups = groups,
          .channels = w[1],
          .filters = w[0] / groups,
          .rows = window_of(attrs, 0, x[2], w[2], y[2]),
          .columns = window_of(attrs, 1, x[3], w[3], y[3])};
}

Attrs Convolution::attrs() const { return attrs_of(rows, columns, groups); }

Pooling Pooling::of(IntArrayRef attrs, IntArrayRef operand, IntArrayRef result) {
  return {window_of(attrs, 0, operand[1], attrs[6], result[1]),
          window_of(attrs, 1, operand[2], attrs[7], result[2])};
}

Attrs Pooling::attrs() const { return attrs_of(rows, columns, {rows.taps, columns.taps}); }

}  // namespace tarry::ir
