#include "tests/oracle/suite.h"

namespace oracle {
namespace {

constexpr int kLayouts = kF32 | kF64 | kStrided | kExpanded | kEmpty | kZeroDim;
// These ops move values without looking at them.
constexpr int kMoves = kLayouts | kBool | kMixed | kBroadcast;

void cutting(Suite& suite) {
  suite.given({data({2, 5})});
  CASE(a.unbind(1)).only(kMoves);
  CASE(a.chunk(3, -1)).only(kMoves);
  CASE(a.chunk(4, 0)).only(kLayouts);
  CASE(a.split(2, 1)).only(kMoves);
  CASE(a.split_with_sizes({1, 0, 4}, 1)).only(kLayouts);
  CASE(a.split({1, 3}, 1)).only(kF32);
  CASE(a.tensor_split(3, 1)).only(kMoves);
  CASE(a.tensor_split({3, 1, -1, 9}, 1)).only(kLayouts);
  CASE(a.tensor_split(0)).only(kF32);
  CASE(a.vsplit(2)).only(kLayouts);
  CASE(a.hsplit(2)).only(kF32);
  CASE(a[0].vsplit(5)).only(kF32);
  CASE(std::tuple(a.hsplit({1, 4}), a[0].hsplit(5), a.vsplit(Sizes{1}), a.unsqueeze(0).dsplit(1),
                  a.unsqueeze(0).dsplit({2, 3})))
      .only(kF32);
  CASE(std::tuple(torch::unbind(a), torch::chunk(a, 2), torch::split(a, 3, 1),
                  torch::split_with_sizes(a, {1, 1}), torch::tensor_split(a, 2, 1),
                  torch::vsplit(a, 1), torch::hsplit(a, {2, 3}), torch::dsplit(a.unsqueeze(2), 1)))
      .only(kF32);
}

void joining(Suite& suite) {
  suite.given({data({2, 3}), data({2, 3})});
  CASE(torch::cat({a, b}));
  CASE(torch::cat({a, b, a}, -1)).only(kMoves);
  CASE(torch::cat({a.new_empty({0}), a}, 1)).only(kF32);
  CASE(torch::cat({a, b[0]})).only(kF32);
  CASE(torch::cat(std::vector<Tensor>())).only(kF32);
  CASE(torch::stack({a, b}, 1)).only(kMoves);
  CASE(torch::vstack({a, b})).only(kLayouts);
  CASE(torch::hstack({a, b})).only(kLayouts);
  CASE(torch::dstack({a, b})).only(kLayouts);
  CASE(torch::column_stack({a, b})).only(kLayouts);
  CASE(std::tuple(torch::vstack({a[0], b}), torch::hstack({a[0], b[1]}), torch::row_stack({a, b}),
                  torch::dstack({a[0], b[0]}), torch::column_stack({a.t(), b[0]}),
                  torch::concat({a, b}, 1), torch::concatenate({a, b})))
      .only(kF32);
  CASE(torch::block_diag({a, b})).only(kMoves);
  CASE(torch::block_diag({a[0], b.t(), a[0][0]})).only(kF32);

  suite.given({data({2, 3}), data({2})});
  CASE(torch::flatten_dense_tensors({a, b}));
  CASE(torch::flatten_dense_tensors({a})).only(kF32 | kStrided);
  CASE(torch::unflatten_dense_tensors(torch::flatten_dense_tensors({a, b}), {b, a}))
      .gradient_differs(kEmpty, "an empty piece keeps its history");
  CASE(torch::unflatten_dense_tensors(b, {a})).only(kF32);
}

void repeating(Suite& suite) {
  suite.given({data({3, 2}), indices({3}, 3)});
  CASE(a.repeat({2, 1, 2})).only(kMoves);
  CASE(a.repeat({0, 2})).only(kF32);
  CASE(a.repeat({2})).only(kF32);
  CASE(a.tile({2})).only(kLayouts);
  CASE(torch::tile(a, {2, 1, 1})).only(kF32);
  CASE(a.repeat_interleave(2)).only(kLayouts);
  CASE(a.repeat_interleave(2, 0)).only(kLayouts);
  CASE(torch::repeat_interleave(a, 1, -1, 2)).only(kF32);
  CASE(a.repeat_interleave(-1, 0)).only(kF32);
  CASE(a.repeat_interleave(b, 0)).reads().only(kMoves);
  CASE(a.repeat_interleave(b, 0, 3)).only(kF32 | kF64);
  CASE(a.repeat_interleave(b, 0, 2)).only(kF32);
  CASE(a.repeat_interleave(b, 0, 4)).only(kF32);
  CASE(a.repeat_interleave(b, 1)).only(kF32);
  CASE(a.repeat_interleave(b - 1, 0)).reads().only(kF32);
  CASE(torch::repeat_interleave(a, b[0])).reads().only(kF32);
  CASE(torch::repeat_interleave(b.to(torch::kInt32) * 2)).reads().only(kF32 | kEmpty | kZeroDim);

  suite.given({data({3}), data({2})});
  CASE(torch::cartesian_prod({a, b})).only(kMoves);
  CASE(torch::cartesian_prod({a})).only(kF32);
}

void reordering(Suite& suite) {
  suite.given({data({3, 4})});
  CASE(a.flip({0})).only(kMoves);
  CASE(a.flip({-1, 0})).only(kLayouts);
  CASE(a.flip({})).only(kF32);
  CASE(a.fliplr()).only(kLayouts);
  CASE(a.flipud()).only(kLayouts);
  CASE(a.roll(5)).only(kMoves);
  CASE(a.roll({-1, 6}, {0, 1})).only(kLayouts);
  CASE(a.roll({1, 2}, {0})).only(kF32);
  CASE(a.rot90()).only(kLayouts);
  CASE(std::tuple(a.rot90(2), a.rot90(-1), a.rot90(4), a.rot90(1, {-1, 0}))).only(kF32);
  CASE(a.rot90(1, {0, -2})).only(kF32);
  CASE(std::tuple(torch::flip(a, 1), torch::fliplr(a), torch::flipud(a), torch::roll(a, 1, 1),
                  torch::rot90(a, 3)))
      .only(kF32);

  suite.given({data({2, 8, 2, 4})});
  CASE(torch::pixel_shuffle(a, 2)).only(kLayouts);
  CASE(torch::pixel_shuffle(a[0], 2)).only(kF32);
  CASE(torch::pixel_shuffle(a, 4)).only(kF32);
  CASE(torch::pixel_unshuffle(a, 2)).only(kLayouts).differs(kEmpty, "no images are reshaped too");
  CASE(torch::pixel_unshuffle(a, 4)).only(kF32);
  CASE(torch::channel_shuffle(a, 4)).only(kLayouts);
  CASE(torch::channel_shuffle(a, 3)).only(kF32);
}

void diagonals(Suite& suite) {
  suite.given({data({3}), data({5, 2})});
  CASE(a.diag(-1)).only(kMoves);
  CASE(b.diag(-1)).only(kLayouts);
  CASE(a.diagflat(1)).only(kLayouts);
  CASE(b.diag_embed()).only(kLayouts);
  CASE(b.diag_embed(1, 2, 0)).only(kF32 | kF64);
  CASE(std::tuple(torch::diag(a), torch::diagflat(b[0]), torch::diag_embed(a, 1))).only(kF32);
  CASE(b.fill_diagonal_(7)).only(kF32 | kF64 | kBool | kStrided | kZeroDim);
  CASE(b.fill_diagonal_(7, /*wrap=*/true)).only(kF32);
  CASE(b.flatten().slice(0, 2).view({2, 2, 2}).fill_diagonal_(0)).only(kF32);
  CASE(b.unsqueeze(0).fill_diagonal_(0)).only(kF32);

  suite.given({});
  CASE(std::tuple(torch::tril_indices(3, 3), torch::tril_indices(4, 2, -1),
                  torch::tril_indices(2, 3, 9, torch::kInt32), torch::tril_indices(0, 3)));
  CASE(std::tuple(torch::triu_indices(3, 3), torch::triu_indices(2, 4, 1),
                  torch::triu_indices(3, 2, -1), torch::triu_indices(2, 2, 5)));
  CASE(torch::tril_indices(-1, 2));
}

void padding(Suite& suite) {
  suite.given({data({2, 3})});
  CASE(torch::constant_pad_nd(a, {1, 2}, 5)).only(kMoves | kI64);
  CASE(torch::constant_pad_nd(a, {-1, 2, 1, -1})).only(kF32 | kF64 | kStrided);
  CASE(torch::constant_pad_nd(a, {-2, -2})).only(kF32);
  CASE(torch::constant_pad_nd(a, {1})).only(kF32);
  CASE(torch::pad(a, {0, 1, 1, 0}, "constant", 1.5)).only(kF32);
  CASE(torch::pad(a, {1, 1}, "reflect", 1)).only(kF32);
  CASE(torch::pad(a, {1, 1}, "mirror")).only(kF32);
  CASE(torch::pad(a, {1, 1, 1, 1}, "replicate")).only(kF32);

  suite.given({data({2, 1, 3, 4})});
  CASE(torch::pad(a, {3, 1, 0, 2}, "reflect")).only(kLayouts | kI64);
  CASE(torch::pad(a, {5, 1, 0, 2}, "replicate")).only(kLayouts | kI64);
  CASE(torch::pad(a, {4, 1, 0, 2}, "circular")).only(kLayouts | kI64);
  CASE(torch::pad(a[0], {-1, 2}, "reflect")).only(kF32);
  CASE(torch::pad(a[0], {-1, 2}, "replicate")).only(kF32);
  CASE(torch::pad(a[0], {-1, 2}, "circular")).only(kF32);
  CASE(torch::pad(a[0], {4, 0}, "reflect")).only(kF32);
  CASE(torch::pad(a[0], {5, 0}, "circular")).only(kF32);
  CASE(torch::pad(a, {1, 1}, "reflect")).only(kF32);
  CASE(std::tuple(torch::reflection_pad1d(a[0], {1, 2}), torch::reflection_pad2d(a, {1, 0, 2, 1}),
                  torch::reflection_pad3d(a, {1, 0, 2, 1, 0, 0})))
      .only(kF32);
  CASE(std::tuple(torch::replication_pad1d(a[0], {1, 2}), torch::replication_pad2d(a, {1, 0, 2, 1}),
                  torch::replication_pad3d(a, {1, 0, 2, 1, 1, 1})))
      .only(kF32);
}

}  // namespace

SUITE(arranging) {
  cutting(suite);
  joining(suite);
  repeating(suite);
  reordering(suite);
  diagonals(suite);
  padding(suite);
}

}  // namespace oracle
