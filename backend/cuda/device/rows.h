// What the host and the row-wise kernels share.
#pragma once

namespace tarry::backend::cuda::rows {

constexpr int kMaxThreads = 512;

// The elements that a thread holds at a time.
template <int kElementBytes>
constexpr int kShare = kElementBytes == 8 ? 8 : 16;

// The block of sum_partials.
constexpr int kSumColumns = 8;
constexpr int kSumLanes = 32;

struct Shape {
  long long rows;
  long long length;
};

// Dense rows, or one element for each row, `stride` elements apart. Results are dense.
struct Input {
  const void* data;
  long long stride;
};

struct Softmax {
  Shape shape;
  Input x;
  void* y;
};

struct Classification {
  Shape shape;
  Input logits, targets;
  long long ignored;
  void* bad_index;
};

struct CrossEntropy {
  Classification in;
  void *loss, *logsumexp;
};

struct CrossEntropyBackward {
  Classification in;
  Input logsumexp, d_loss;
  void* d_logits;
};

struct LayerNorm {
  Shape shape;
  Input x, weight, bias;
  double epsilon;
  void *y, *mean, *rstd;
};

// `partials` is [team, 2, length]: each team's share of d_weight, and of d_bias.
struct LayerNormBackward {
  Shape shape;
  Input x, weight, mean, rstd, d_y;
  void *d_x, *partials;
};

struct SumPartials {
  long long teams;
  long long length;
  const void* partials;
  void *d_weight, *d_bias;
};

}  // namespace tarry::backend::cuda::rows
