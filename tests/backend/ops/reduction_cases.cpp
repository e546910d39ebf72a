#include <cmath>
#include <numeric>
#include <span>

#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

// For each element of the result, the offsets of those that are reduced into it.
std::vector<std::vector<int64_t>> groups_of(const Values& x, IntArrayRef dims) {
  Values kept = {.sizes = x.sizes, .data = {}};
  for (const int64_t dim : dims) kept.sizes[dim] = 1;
  std::vector<std::vector<int64_t>> groups(ir::numel(kept.sizes));
  for (int64_t i = 0; i < x.numel(); ++i) {
    DimVector position = x.position(i);
    for (const int64_t dim : dims) position[dim] = 0;
    groups[kept.offset(position)].push_back(i);
  }
  return groups;
}

// `reduce` takes the elements of one group.
auto each_group(const std::function<Number(const Numbers&, ScalarType)>& reduce) {
  return [reduce](Call& call) {
    const Values& x = call.operands[0];
    Number* result = call.results[0].data.data();
    for (const auto& group : groups_of(x, call.attrs)) {
      Numbers elements;
      for (const int64_t offset : group) elements.push_back(x.data[offset]);
      *result++ = reduce(elements, x.dtype);
    }
  };
}

Number sum(const Numbers& elements, ScalarType) {
  Number total = 0;
  for (const Number element : elements) total += element;
  return total;
}

Number product(const Numbers& elements, ScalarType dtype) {
  Number real = 1;
  uint64_t wrapped = 1;
  for (const Number element : elements) {
    real *= element;
    if (!isFloatingType(dtype)) wrapped *= static_cast<int64_t>(element);
  }
  return isFloatingType(dtype) ? real : static_cast<int64_t>(wrapped);
}

template <int kSign>
Number best_position(const Numbers& elements, ScalarType) {
  size_t best = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (std::isnan(elements[i])) return i;
    if (kSign * elements[i] > kSign * elements[best]) best = i;
  }
  return best;
}

template <int kSign>
Number best(const Numbers& elements, ScalarType dtype) {
  return elements[static_cast<size_t>(best_position<kSign>(elements, dtype))];
}

void cumsum(Call& call) {
  for (const auto& group : groups_of(call.operands[0], call.attrs)) {
    Number total = 0;
    for (const int64_t i : group) call.results[0].data[i] = total += call.operands[0].data[i];
  }
}

void argsort(Call& call) {
  const Numbers& x = call.operands[0].data;
  const auto is_less = [](Number a, Number b) {
    return a < b || (std::isnan(b) && !std::isnan(a));
  };
  for (const auto& group : groups_of(call.operands[0], {call.attrs[0]})) {
    std::vector<size_t> order(group.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order,
        [&](Number a, Number b) { return call.attrs[1] != 0 ? is_less(b, a) : is_less(a, b); },
        [&](size_t i) { return x[group[i]]; });
    for (size_t i = 0; i < group.size(); ++i) call.results[0].data[group[i]] = order[i];
  }
}

struct Reduced {
  DimVector sizes;
  ir::Attrs dims;
  std::vector<ScalarType> only_dtypes = {};
};

void add_extrema(const Argument& x, const Reduced& shape, std::vector<OpCase>& cases) {
  const auto add = [&](const ir::OpDef& op, auto reduce) {
    cases.push_back({&op, {x}, shape.dims, each_group(reduce), {}, {}, 0, shape.only_dtypes});
  };
  add(ops::max, best<1>);
  add(ops::min, best<-1>);
  if (shape.dims.size() != 1) return;
  add(ops::argmax, best_position<1>);
  add(ops::argmin, best_position<-1>);
}

}  // namespace

void add_reduction_cases(std::vector<OpCase>& cases) {
  const size_t first = cases.size();
  const Reduced shapes[] = {
      {{}, {}},
      {{3, 4}, {}},
      {{0, 3}, {1}},
      {{3, 0}, {1}},
      {{5, 7}, {1}},
      {{2, 1100}, {1}},
      {{3, 77}, {0, 1}},
      {{37, 70}, {0}},
      {{2, 3, 300}, {1}},
      {{3, 4, 5}, {0, 2}},
      {{3, 2, 5, 7}, {0, 2, 3}},
      {{2, 3, 2, 3, 2, 3}, {0, 2, 4}},
  };
  for (const Reduced& shape : shapes) {
    cases.push_back(
        {&ops::sum, {tensor(shape.sizes, -1, 4)}, shape.dims, each_group(sum), {}, {}, 8});
    const Argument factors = tensor_of(shape.sizes, {1, -1, 1, 2, 0.5, 1, -1});
    cases.push_back(
        {&ops::prod,
         {factors},
         shape.dims,
         each_group(product),
         {},
         {},
         0,
         ir::numel(shape.sizes) > 200 ? std::vector{kInt32, kFloat64} : std::vector<ScalarType>()});
    if (shape.dims.size() == 1) {
      cases.push_back({&ops::cumsum, {tensor(shape.sizes, -1, 4)}, shape.dims, cumsum, {}, {}, 16});
      for (const int64_t descending : {0, 1}) {
        cases.push_back(
            {&ops::argsort, {tensor(shape.sizes, -9, 9)}, {shape.dims[0], descending}, argsort});
      }
    }
    if (shape.sizes != DimVector{3, 0}) add_extrema(tensor(shape.sizes, -90, 90), shape, cases);
  }
  cases.push_back({&ops::prod, {tensor({4, 30}, 2, 9)}, {1}, each_group(product), {}, {}, 16});

  Numbers with_nans(83, -INFINITY);
  with_nans[20] = INFINITY;
  with_nans[41] = with_nans[44] = NAN;
  for (const int64_t dim : {0, 1}) {
    const Reduced shape = {{40, 40}, {dim}, {kBFloat16, kFloat32, kFloat64}};
    add_extrema(tensor_of(shape.sizes, with_nans), shape, cases);
    const Argument unordered = tensor_of({9, 9}, {0.0, NAN, -0.0, INFINITY, -1, -NAN, -INFINITY});
    cases.push_back(
        {&ops::argsort, {unordered}, {dim, dim}, argsort, {}, {}, 0, shape.only_dtypes});
    // Negative zeros add up to a positive one.
    cases.push_back({&ops::sum,
                     {tensor_of(shape.sizes, {-0.0})},
                     shape.dims,
                     each_group(sum),
                     {},
                     {},
                     0,
                     shape.only_dtypes});
  }

  // One case along rows and one down columns stand for each dtype.
  for (OpCase& op_case : std::span(cases).subspan(first)) {
    const DimVector& sizes = op_case.arguments[0].sizes;
    const bool is_typical = sizes == DimVector{5, 7} || sizes == DimVector{37, 70};
    op_case.sample = is_typical ? Sample::kDenseDtypes : Sample::kOneDtype;
  }
}

}  // namespace tarry::backend
