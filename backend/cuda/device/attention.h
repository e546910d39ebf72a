// What the host and the attention kernels share.
#pragma once

namespace tarry::backend::cuda::attention {

constexpr int kThreads = 128;
// The positions that one block computes results for.
constexpr int kRows = 64;
// Features are read in chunks of this size, once widened. A block's results span at most
// kMaxChunks.
constexpr int kChunkBytes = 128;
constexpr int kMaxChunks = 4;

// An array of [batch, position, head, feature].
struct Heads {
  void* data;
  long long batch_stride, position_stride, head_stride, feature_stride;
};

struct Problem {
  long long heads, queries, keys, key_width, value_width;
  bool causal;
  // Whether the features of q, k, v and d_out can be read in aligned packs.
  bool packed;
  double scale;
  Heads q, k, v, out;
  void* logsumexp;  // Dense.

  // For the gradient. `means` is laid out as the logsumexp; the kernel for d_q writes it.
  Heads d_out, d_q, d_k, d_v;
  void* means;
};

// Along x the grid has a block for each tile of kRows positions of each head, and along y one for
// each slice of their features.
struct Pass {
  Problem problem;
  long long first_head;  // Counted through all batches.
  unsigned tiles;        // Of one head.
};

}  // namespace tarry::backend::cuda::attention
