#include <cmath>

#include "ir/window.h"
#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

using ir::Convolution;
using ir::Window;

// Calls visit(the tap's number, the pixel's) for each tap of one window that meets a pixel.
template <typename Visit>
void for_taps(const Window& rows, const Window& columns, int64_t position, const Visit& visit) {
  for (int64_t tap = 0; tap < rows.taps * columns.taps; ++tap) {
    const int64_t h = rows.pixel(position / columns.positions, tap / columns.taps);
    const int64_t w = columns.pixel(position % columns.positions, tap % columns.taps);
    if (h >= 0 && h < rows.pixels && w >= 0 && w < columns.pixels)
      visit(tap, h * columns.pixels + w);
  }
}

// `kOrder` says which of x, w and y, counted from 0, the two operands and the result are.
template <const std::array<size_t, 3>& kOrder>
void convolve(const Convolution& s, Call& call) {
  for (int64_t y = 0; y < s.images * s.groups * s.filters * s.positions(); ++y) {
    const int64_t filter = y / s.positions() % (s.groups * s.filters);
    const int64_t first_plane = y / s.positions() / s.filters * s.channels;
    for_taps(s.rows, s.columns, y % s.positions(), [&](int64_t tap, int64_t pixel) {
      for (int64_t c = 0; c < s.channels; ++c) {
        const int64_t at[] = {(first_plane + c) * s.pixels() + pixel,
                              (filter * s.channels + c) * s.taps() + tap, y};
        call.results[0].data[at[kOrder[2]]] +=
            call.operands[0].data[at[kOrder[0]]] * call.operands[1].data[at[kOrder[1]]];
      }
    });
  }
}

void argmax_pool(Call& call) {
  const Values& x = call.operands[0];
  Values& result = call.results[0];
  const auto [rows, columns] = ir::Pooling::of(call.attrs, x.sizes, result.sizes);
  const int64_t positions = rows.positions * columns.positions;
  for (int64_t i = 0; i < result.numel(); ++i) {
    const Number* plane = x.data.data() + i / positions * rows.pixels * columns.pixels;
    std::optional<int64_t> winner;
    for_taps(rows, columns, i % positions, [&](int64_t, int64_t pixel) {
      if (!winner || plane[pixel] > plane[*winner] || std::isnan(plane[pixel])) winner = pixel;
    });
    result.data[i] = winner.value_or(0);
  }
}

constexpr std::array<size_t, 3> kForward = {0, 1, 2}, kInput = {2, 1, 0}, kWeight = {0, 2, 1};

template <const std::array<size_t, 3>& kOrder>
OpCase convolution_case(const ir::OpDef& op, const Convolution& s) {
  const DimVector shapes[] = {
      {s.images, s.groups * s.channels, s.rows.pixels, s.columns.pixels},
      {s.groups * s.filters, s.channels, s.rows.taps, s.columns.taps},
      {s.images, s.groups * s.filters, s.rows.positions, s.columns.positions}};
  return {.op = &op,
          .arguments = {tensor(shapes[kOrder[0]], -1, 3), tensor(shapes[kOrder[1]], -1, 3)},
          .attrs = s.attrs(),
          .reference = [s](Call& call) { convolve<kOrder>(s, call); },
          .declared_shape = shapes[kOrder[2]],
          .tolerance = 32,
          .sample = Sample::kOneDtype};
}

// A window is pixels, taps, positions, stride, padding and dilation.
constexpr Window kSingle = {1, 1, 1};
constexpr Window kSame = {5, 3, 5, 1, 1};
constexpr Window kHalving = {7, 2, 4, 2};
constexpr Window kDilated = {9, 3, 5, 2, 3, 3};
constexpr Window kSkipping = {11, 2, 3, 4};
constexpr Window kAdrift = {2, 2, 9, 1, 4, 3};  // Some of its windows meet no pixel.
constexpr Window kBanded = {19, 3, 19, 1, 1};   // Squared, it is more than a tile.
constexpr Window kLong = {601, 4, 300, 2, 1};   // So is one row of this.

void add_convolution_cases(std::vector<OpCase>& cases) {
  const auto add = [&](const Convolution& shape, const std::vector<ScalarType>& dtypes) {
    for (OpCase op_case : {convolution_case<kForward>(ops::convolution, shape),
                           convolution_case<kInput>(ops::convolution_input, shape),
                           convolution_case<kWeight>(ops::convolution_weight, shape)}) {
      op_case.only_dtypes = dtypes;
      cases.push_back(op_case);
    }
  };
  // Images, groups, and then the channels and the filters in a group.
  add({0, 1, 2, 2, kSame, kSame}, {kFloat32});
  add({2, 1, 0, 2, kSame, kSame}, {kFloat32});
  add({2, 1, 2, 0, kSame, kSame}, {kFloat32});
  add({1, 1, 2, 2, {0, 1, 2}, kSame}, {kFloat32});
  add({1, 1, 1, 1, kSingle, kSingle}, {});
  add({3, 2, 2, 5, kSame, kHalving}, {});
  add({2, 3, 1, 2, kDilated, kSkipping}, {});
  add({2, 1, 2, 3, kSkipping, kDilated}, {kFloat32});
  add({1, 1, 1, 4, kAdrift, kAdrift}, {kFloat64});
  add({2, 1, 1, 4, kBanded, kBanded}, {kFloat32});
  add({2, 2, 1, 1, kHalving, kLong}, {kFloat32});
  add({23, 1, 1, 2, kSame, kSame}, {kFloat64});  // Several images to a tile, and fewer in the last.
  add({2, 1, 15, 17, kSame, kSame}, {kFloat32});  // Two chunks of channels.
}

void add_pooling_cases(std::vector<OpCase>& cases) {
  const auto add = [&](int64_t images, const Window& rows, const Window& columns,
                       const Numbers& elements = {}) {
    const DimVector sizes = {images, rows.pixels, columns.pixels};
    cases.push_back({.op = &ops::argmax_pool,
                     .arguments = {elements.empty() ? tensor(sizes) : tensor_of(sizes, elements)},
                     .attrs = ir::Pooling{rows, columns}.attrs(),
                     .reference = argmax_pool,
                     .declared_shape = DimVector{images, rows.positions, columns.positions},
                     .declared_dtype = kInt64,
                     .sample = Sample::kOneDtype});
    if (!elements.empty()) cases.back().only_dtypes = {kFloat32, kFloat64};
  };
  add(0, kSame, kSame);
  add(23, kSame, kHalving);
  add(2, kDilated, kSkipping);
  add(1, kAdrift, kAdrift);
  add(2, kBanded, kBanded);
  add(1, kSingle, kLong);
  add(2, kSame, kDilated, {-INFINITY});
  add(2, kSame, kHalving, {1, NAN, 2, 2, -INFINITY, NAN, 0, INFINITY, 1, 1, 1});
}

}  // namespace

void add_window_cases(std::vector<OpCase>& cases) {
  add_convolution_cases(cases);
  add_pooling_cases(cases);
}

}  // namespace tarry::backend
