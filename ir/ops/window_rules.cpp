// Convolution and pooling.
#include <climits>

#include "ir/ops/rules.h"
#include "ir/window.h"

namespace tarry::ir {
namespace {

// The limit keeps a pixel's coordinate from overflowing.
void expect_window_attrs(const OpCall& call) {
  for (size_t i = 0; i < call.attrs.size(); ++i) {
    const std::string_view name = call.op.attrs[i].name;
    const int64_t least = name.starts_with("padding") ? 0 : 1;
    if (call.attrs[i] < least || call.attrs[i] > INT_MAX) {
      fail(call.op.name, "{} is {}, but must be in [{}, {}]", name, call.attrs[i], least, INT_MAX);
    }
  }
}

void expect_dims(const OpCall& call, IntArrayRef shape, size_t dims) {
  if (shape.size() != dims) {
    fail(call.op.name, "the shape {} must have {} dimensions", to_string(shape), dims);
  }
}

}  // namespace

void convolution_rule(const OpCall& call, Types& results) {
  expect_operands(call, "tt");
  expect_window_attrs(call);
  const Type& result = the_declared_type(call);
  expect_domain(call, Domain::kReal, result.dtype);
  const IntArrayRef shapes[] = {call.operands[0].shape, call.operands[1].shape, result.shape};
  for (const IntArrayRef shape : shapes) expect_dims(call, shape, 4);

  const auto [images, groups, channels, filters, rows, columns] =
      Convolution::of(call.op, call.attrs, shapes);
  Type types[] = {{result.dtype, {images, groups * channels, rows.pixels, columns.pixels}},
                  {result.dtype, {groups * filters, channels, rows.taps, columns.taps}},
                  {result.dtype, {images, groups * filters, rows.positions, columns.positions}}};
  if (&call.op == &ops::convolution_input) std::swap(types[0], types[2]);
  if (&call.op == &ops::convolution_weight) std::swap(types[1], types[2]);
  expect_type(call, 0, types[0]);
  expect_type(call, 1, types[1]);
  if (result != types[2]) {
    fail(call.op.name, "the result is {}, but must be {}", to_string(result), to_string(types[2]));
  }
  results.push_back(result);
}

void argmax_pool_rule(const OpCall& call, Types& results) {
  expect_operands(call, "t");
  expect_window_attrs(call);
  const OperandType& x = call.operands[0];
  const Type& result = the_declared_type(call);
  expect_domain(call, Domain::kNumber, x.dtype);
  expect_dims(call, x.shape, 3);
  expect_dims(call, result.shape, 3);
  if (result.dtype != kInt64 || result.shape[0] != x.shape[0]) {
    fail(call.op.name, "the result is {}, but must be i64[{}, OH, OW]", to_string(result),
         x.shape[0]);
  }
  results.push_back(result);
}

}  // namespace tarry::ir
