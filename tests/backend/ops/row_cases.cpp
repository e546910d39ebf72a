#include <algorithm>
#include <cmath>
#include <span>

#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

using Row = std::span<Number>;

Row row_of(Values& array, int64_t row) {
  const int64_t length = array.sizes.back();
  return {array.data.data() + row * length, static_cast<size_t>(length)};
}

// Makes a reference from a function of one row of operand 0.
auto each_row(void (*reference)(Call& call, int64_t row, Row x)) {
  return [reference](Call& call) {
    const IntArrayRef sizes = call.operands[0].sizes;
    for (int64_t row = 0; row < ir::numel(sizes.slice(0, sizes.size() - 1)); ++row) {
      reference(call, row, row_of(call.operands[0], row));
    }
  };
}

Number logsumexp(Row x, Number shift = 0) {
  Number sum = 0;
  for (const Number value : x) sum += std::exp(value - shift);
  return std::log(sum);
}

void log_softmax(Call& call, int64_t row, Row x) {
  const Number max = x.empty() ? 0 : *std::max_element(x.begin(), x.end());
  const Number log_sum = logsumexp(x, max);
  for (size_t i = 0; i < x.size(); ++i) row_of(call.results[0], row)[i] = x[i] - max - log_sum;
}

void softmax(Call& call, int64_t row, Row x) {
  log_softmax(call, row, x);
  for (Number& value : row_of(call.results[0], row)) value = std::exp(value);
}

void layer_norm(Call& call, int64_t row, Row x) {
  Number sum = 0;
  for (const Number value : x) sum += value;
  const Number mean = call.results[1].data[row] = sum / x.size();
  Number squares = 0;
  for (const Number value : x) squares += (value - mean) * (value - mean);
  const Number rstd = 1 / std::sqrt(squares / x.size() + call.operands[3].data[0]);
  call.results[2].data[row] = rstd;
  for (size_t i = 0; i < x.size(); ++i) {
    row_of(call.results[0], row)[i] =
        (x[i] - mean) * rstd * call.operands[1].data[i] + call.operands[2].data[i];
  }
}

void layer_norm_backward(Call& call, int64_t row, Row x) {
  const Numbers& weight = call.operands[1].data;
  const Number rstd = call.operands[3].data[row];
  const Row d_y = row_of(call.operands[4], row);
  const auto normal = [&](size_t i) { return (x[i] - call.operands[2].data[row]) * rstd; };
  Number plain = 0;
  Number weighted = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    plain += d_y[i] * weight[i] / x.size();
    weighted += d_y[i] * weight[i] * normal(i) / x.size();
  }
  for (size_t i = 0; i < x.size(); ++i) {
    row_of(call.results[0], row)[i] = rstd * (d_y[i] * weight[i] - plain - normal(i) * weighted);
    call.results[1].data[i] += d_y[i] * normal(i);
    call.results[2].data[i] += d_y[i];
  }
}

// The clamped target, or -1 if the row has none.
int64_t target_of(Call& call, int64_t row, int64_t classes) {
  const auto target = static_cast<int64_t>(call.operands[1].data[row]);
  if (target == call.operands[2].data[0]) return -1;
  call.check_index(target, classes);
  return std::min(std::max<int64_t>(target, 0), classes - 1);
}

void cross_entropy(Call& call, int64_t row, Row x) {
  const int64_t target = target_of(call, row, std::ssize(x));
  call.results[1].data[row] = logsumexp(x);
  if (target >= 0) call.results[0].data[row] = logsumexp(x) - x[target];
}

void cross_entropy_backward(Call& call, int64_t row, Row x) {
  const int64_t target = target_of(call, row, std::ssize(x));
  for (int64_t i = 0; target >= 0 && i < std::ssize(x); ++i) {
    row_of(call.results[0], row)[i] =
        (std::exp(x[i] - call.operands[3].data[row]) - (i == target ? 1 : 0)) *
        call.operands[4].data[row];
  }
}

}  // namespace

void add_row_cases(std::vector<OpCase>& cases) {
  const auto add = [&](const ir::OpDef& op, std::vector<Argument> arguments, auto reference) {
    // The dtypes that pack the fewest and the most elements keep the long rows quick.
    const bool is_long = arguments[0].sizes.back() > 2000;
    cases.push_back({&op,
                     std::move(arguments),
                     {},
                     each_row(reference),
                     {},
                     {},
                     32,
                     is_long ? std::vector{kBFloat16, kFloat64} : std::vector<ScalarType>()});
  };
  // The last two are longer than a block of a GPU holds at once.
  for (const DimVector& shape : {DimVector{0, 4},
                                 {3, 0},
                                 {1},
                                 {2, 3, 7},
                                 {4, 32},
                                 {2, 1101},
                                 {131, 19},
                                 {2, 8264},
                                 {8203}}) {
    const DimVector rows(IntArrayRef(shape).slice(0, shape.size() - 1));
    const Argument x = tensor(shape);
    const Argument weight = tensor({shape.back()});
    add(ops::softmax, {x}, softmax);
    add(ops::log_softmax, {x}, log_softmax);
    add(ops::layer_norm, {x, weight, weight, scalar(0.125)}, layer_norm);
    add(ops::layer_norm_backward,
        {x, weight, wide_tensor(rows, -1, 1), wide_tensor(rows, 0.2, 1), x}, layer_norm_backward);
    // Without and with targets that are out of range.
    for (const int64_t excess : {0, 3}) {
      const Argument targets = indices(rows, -1 - excess, shape.back() + excess);
      add(ops::cross_entropy, {x, targets, scalar(-1)}, cross_entropy);
      add(ops::cross_entropy_backward,
          {x, targets, scalar(-1), wide_tensor(rows, 4, 6), tensor(rows)}, cross_entropy_backward);
    }
  }
  // Exponentials that overflow, masked elements, a row that is masked whole, and a NaN.
  const Argument extremes = tensor_of(
      {4, 3}, {1000, 999, -1000, -INFINITY, 1, 2, -INFINITY, -INFINITY, -INFINITY, 1, NAN, 2});
  // A long row whose only elements that count come last.
  Numbers masked(8264, -INFINITY);
  masked[8251] = masked[8252] = 2;
  for (const Argument& x : {tensor({3, 20}, 990, 1000), extremes, tensor_of({8264}, masked)}) {
    add(ops::softmax, {x}, softmax);
    add(ops::log_softmax, {x}, log_softmax);
  }
}

}  // namespace tarry::backend
