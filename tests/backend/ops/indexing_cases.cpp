#include <algorithm>

#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

// Calls visit(offset in the index, offset in operand 0) for each element of the index.
void follow_index(Call& call, const std::function<void(int64_t, int64_t)>& visit) {
  const Values& indexed = call.operands[0];
  const Values& index = call.operands[1];
  const int64_t dim = call.attrs[0];
  const int64_t size = indexed.sizes[dim];
  for (int64_t i = 0; i < index.numel(); ++i) {
    const auto target = static_cast<int64_t>(index.data[i]);
    call.check_index(target, size);
    if (size == 0) continue;
    DimVector position = index.position(i);
    position[dim] = std::clamp<int64_t>(target, 0, size - 1);
    visit(i, indexed.offset(position));
  }
}

void take(Call& call) {
  follow_index(call,
               [&](int64_t i, int64_t at) { call.results[0].data[i] = call.operands[0].data[at]; });
}

template <bool kAdds>
void put(Call& call) {
  Numbers& result = call.results[0].data = call.operands[0].data;
  follow_index(call, [&](int64_t i, int64_t at) {
    result[at] = (kAdds ? result[at] : 0) + call.operands[2].data[i];
  });
}

void update(Call& call) { call.results[0].data = call.operands[1].data; }

}  // namespace

void add_indexing_cases(std::vector<OpCase>& cases) {
  struct Indexed {
    DimVector sizes;
    int64_t dim;
    Argument index;
  };
  const Indexed shapes[] = {
      {{7}, 0, indices({20}, 0, 7)},
      {{9, 37}, 0, indices({12, 37}, 0, 9)},
      {{3, 5, 4}, 1, indices({3, 8, 4}, 0, 5)},
      {{4, 6}, 1, indices({4, 9}, -2, 9)},  // Some are out of range.
      {{4, 6}, 0, indices({0, 6}, 0, 4)},
      {{4, 0}, 0, indices({3, 0}, 5, 9)},
      {{0, 6}, 0, indices({2, 6}, 0, 1)},  // Nothing is in range.
  };
  for (const auto& [sizes, dim, index] : shapes) {
    const std::vector<Argument> scatter = {tensor(sizes), index, tensor(index.sizes)};
    cases.push_back({&ops::take, {tensor(sizes), index}, {dim}, take});
    cases.push_back({&ops::put, scatter, {dim}, put<false>});
    cases.push_back({&ops::put_add, scatter, {dim}, put<true>, {}, {}, 4});
  }
  // graphs_test.cpp has updates through a view of the base.
  for (const DimVector& shape : {DimVector{0, 2}, {}, {3, 5, 7}}) {
    cases.push_back({&ops::update, {tensor(shape), tensor(shape)}, {}, update, shape});
  }
}

}  // namespace tarry::backend
