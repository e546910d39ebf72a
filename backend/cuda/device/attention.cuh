// Attention and its gradient, with no matrix of scores in memory. The gradient works its scores out
// again, once for d_q and once for d_k and d_v, so that every result has one writer and no atomics.
#pragma once

#include "attention_tiles.cuh"
#include "running_max.cuh"

// Consecutive queries or keys.
struct Range {
  __device__ Range(i64 first, i64 end, int most)
      : first(first), count(int(min(end - first, i64(most)))) {}

  i64 first;
  int count;
};

// What a block works on: some rows of one head, and kChunks chunks of their results.
template <typename T, int kChunks>
struct Item {
  // Under a causal mask late queries and early keys have the most work, so they start first.
  __device__ Item(const Pass& p, bool rows_are_queries)
      : batch(own_head(p) / p.problem.heads),
        head(own_head(p) % p.problem.heads),
        feature(i64(blockIdx.y) * kChunks * Tiles<T>::kChunk),
        statistics(own_head(p) * p.problem.queries),
        rows(rows_are_queries
                 ? Range(i64(p.tiles - 1 - own_tile(p)) * kRows, p.problem.queries, kRows)
                 : Range(i64(own_tile(p)) * kRows, p.problem.keys, kRows)) {}

  __device__ static i64 own_head(const Pass& p) { return p.first_head + blockIdx.x / p.tiles; }
  __device__ static u32 own_tile(const Pass& p) { return blockIdx.x % p.tiles; }

  __device__ Strip<T> strip(const Heads& array, Range range, i64 width) const {
    return {array, batch, head, range.first, range.count, width};
  }

  i64 batch, head;
  i64 feature;     // The first of its results.
  i64 statistics;  // Where those of its head begin.
  Range rows;
};

// Which of some queries see which of some keys, counting both from their first.
class Mask {
 public:
  __device__ Mask(bool causal, Range queries, Range keys)
      : queries_(queries.count),
        keys_(keys.count),
        lead_(causal ? int(min(queries.first - keys.first, i64(kRows))) : kRows) {}

  __device__ bool allows(int query, int key) const {
    return query < queries_ && key < keys_ && key <= query + lead_;
  }
  // If rows are queries: the keys past this are hidden from the whole warp.
  __device__ int end_of_keys() const {
    return first_row_of_warp() < queries_ ? min(keys_, first_row_of_warp() + kWarpRows + lead_) : 0;
  }
  // If rows are keys: the queries before this see none of the warp's.
  __device__ int start_of_queries() const {
    return first_row_of_warp() < keys_ ? max(0, first_row_of_warp() - lead_) : kRows;
  }

 private:
  int queries_, keys_;
  int lead_;  // Of the first query over the first key.
};

// No query of the range sees a later key.
__device__ inline i64 end_of_keys(const Problem& p, Range queries) {
  return p.causal ? min(p.keys, queries.first + queries.count) : p.keys;
}

// Each row keeps its largest score so far, and rescales its sums whenever that grows.
template <typename T, int kChunks>
__device__ void attention(const Pass& pass) {
  using Real = Wide<T>;
  using Tile = Tiles<T>;
  __shared__ Tile tiles;
  const Problem& p = pass.problem;
  const Item<T, kChunks> item(pass, true);
  const Range queries = item.rows;
  typename Tile::template Sums<kChunks> out = {};
  Real largest[kOwnRows];
  Real total[kOwnRows] = {};  // Of this lane's weights.
#pragma unroll
  for (Real& value : largest) value = -infinity();

  for (i64 first = 0; first < end_of_keys(p, queries); first += Tile::kColumns) {
    const Range keys(first, end_of_keys(p, queries), Tile::kColumns);
    const Mask mask(p.causal, queries, keys);
    typename Tile::Scores scores;
    tiles.dot(scores, item.strip(p.q, queries, p.key_width), item.strip(p.k, keys, p.key_width),
              p.packed);
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Real before = largest[i];
#pragma unroll
      for (int j = 0; j < Tile::kOwnColumns; ++j) {
        const bool is_seen = mask.allows(own_row(i), own_column(j));
        scores[i][j] = is_seen ? scores[i][j] * Real(p.scale) : -infinity();
        largest[i] = fmax(largest[i], scores[i][j]);
      }
      largest[i] = reduce_lanes<kLanes>(largest[i], Larger());
      const Real shift = exponent_shift(largest[i]);
      const Real decay = exp(before - shift);
      Tile::template scale_row<kChunks>(out, i, decay);
      total[i] *= decay;
#pragma unroll
      for (int j = 0; j < Tile::kOwnColumns; ++j) {
        total[i] += tiles.weight(i, j) = exp(scores[i][j] - shift);
      }
    }
    tiles.template weigh<kChunks>(out, item.strip(p.v, keys, p.value_width), item.feature, 0,
                                  mask.end_of_keys(), p.packed);
  }

#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    const Real sum = reduce_lanes<kLanes>(total[i], Sum());
    Tile::template scale_row<kChunks>(out, i, 1 / sum);
    if (item.feature != 0 || own_lane() != 0 || own_row(i) >= queries.count) continue;
    static_cast<Real*>(p.logsumexp)[item.statistics + queries.first + own_row(i)] =
        largest[i] + log(sum);
  }
  Tile::template store<kChunks>(item.strip(p.out, queries, p.value_width), item.feature, out);
}

// The mean of the gradients of a query's weights, under those weights. Its lanes share the work.
template <typename T>
__device__ inline Wide<T> mean_gradient(const Strip<T>& out, const Strip<T>& d_out, int query) {
  Wide<T> sum = 0;
#pragma unroll 4
  for (i64 feature = own_lane(); query < out.count && feature < out.width; feature += kLanes) {
    sum = fma(widen(out.at(query, feature)), widen(d_out.at(query, feature)), sum);
  }
  return reduce_lanes<kLanes>(sum, Sum());
}

template <typename T, int kChunks>
__device__ void attention_d_q(const Pass& pass) {
  using Real = Wide<T>;
  using Tile = Tiles<T>;
  __shared__ Tile tiles;
  const Problem& p = pass.problem;
  const Item<T, kChunks> item(pass, true);
  const Range queries = item.rows;
  const Real scale = p.scale;
  const Strip<T> d_out = item.strip(p.d_out, queries, p.value_width);
  Real logsumexp[kOwnRows] = {};
  Real mean[kOwnRows];
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    mean[i] = mean_gradient(item.strip(p.out, queries, p.value_width), d_out, own_row(i));
    if (own_row(i) >= queries.count) continue;
    const i64 at = item.statistics + queries.first + own_row(i);
    logsumexp[i] = static_cast<const Real*>(p.logsumexp)[at];
    if (item.feature == 0 && own_lane() == 0) static_cast<Real*>(p.means)[at] = mean[i];
  }

  typename Tile::template Sums<kChunks> d_q = {};
  for (i64 first = 0; first < end_of_keys(p, queries); first += Tile::kColumns) {
    const Range keys(first, end_of_keys(p, queries), Tile::kColumns);
    const Mask mask(p.causal, queries, keys);
    const Strip<T> k = item.strip(p.k, keys, p.key_width);
    typename Tile::Scores scores;
    tiles.dot(scores, item.strip(p.q, queries, p.key_width), k, p.packed);
    Tile::for_each_score(
        [&](int i, int j) { tiles.weight(i, j) = exp(scores[i][j] * scale - logsumexp[i]); });
    tiles.dot(scores, d_out, item.strip(p.v, keys, p.value_width), p.packed);
    Tile::for_each_score([&](int i, int j) {
      const Real d_dot = tiles.weight(i, j) * (scores[i][j] - mean[i]) * scale;
      tiles.weight(i, j) = mask.allows(own_row(i), own_column(j)) ? d_dot : 0;
    });
    tiles.template weigh<kChunks>(d_q, k, item.feature, 0, mask.end_of_keys(), p.packed);
  }
  Tile::template store<kChunks>(item.strip(p.d_q, queries, p.key_width), item.feature, d_q);
}

// From here on rows are keys and columns are queries. Sets each weight that the mask allows to
// value(i, j, its query's statistic), and the others to 0.
template <typename T, typename Value>
__device__ inline void set_weights(Tiles<T>& tiles, const Mask& mask, const Wide<T>* statistics,
                                   int queries, Value value) {
#pragma unroll
  for (int j = 0; j < Tiles<T>::kOwnColumns; ++j) {
    const Wide<T> statistic = statistics[min(own_column(j), queries - 1)];
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Wide<T> weight = value(i, j, statistic);
      tiles.weight(i, j) = mask.allows(own_column(j), own_row(i)) ? weight : 0;
    }
  }
}

template <typename T, int kChunks>
__device__ void attention_d_k_d_v(const Pass& pass) {
  using Real = Wide<T>;
  using Tile = Tiles<T>;
  __shared__ Tile tiles;
  const Problem& p = pass.problem;
  const Item<T, kChunks> item(pass, false);
  const Range keys = item.rows;
  const Real scale = p.scale;
  const Real* logsumexps = static_cast<const Real*>(p.logsumexp) + item.statistics;
  const Real* means = static_cast<const Real*>(p.means) + item.statistics;
  typename Tile::template Sums<kChunks> d_k = {}, d_v = {};
  for (i64 first = p.causal ? keys.first : 0; first < p.queries; first += Tile::kColumns) {
    const Range queries(first, p.queries, Tile::kColumns);
    const Mask mask(p.causal, queries, keys);
    const Strip<T> q = item.strip(p.q, queries, p.key_width);
    const Strip<T> d_out = item.strip(p.d_out, queries, p.value_width);
    const int begin = mask.start_of_queries();
    typename Tile::Scores scores;

    tiles.dot(scores, item.strip(p.k, keys, p.key_width), q, p.packed);
    set_weights(tiles, mask, logsumexps + first, queries.count, [&](int i, int j, Real logsumexp) {
      return exp(scores[i][j] * scale - logsumexp);
    });
    tiles.template weigh<kChunks>(d_v, d_out, item.feature, begin, queries.count, p.packed);

    tiles.dot(scores, item.strip(p.v, keys, p.value_width), d_out, p.packed);
    set_weights(tiles, mask, means + first, queries.count, [&](int i, int j, Real mean) {
      return tiles.weight(i, j) * (scores[i][j] - mean) * scale;
    });
    tiles.template weigh<kChunks>(d_k, q, item.feature, begin, queries.count, p.packed);
  }
  Tile::template store<kChunks>(item.strip(p.d_k, keys, p.key_width), item.feature, d_k);
  Tile::template store<kChunks>(item.strip(p.d_v, keys, p.value_width), item.feature, d_v);
}
