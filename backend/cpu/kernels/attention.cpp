// Attention and its gradient, for one head and kQueries queries at a time.
//
// The scores of such a block are held transposed, a row for each key. Keys are then read where they
// lie, and every lane of a vector follows one query, so softmax needs no sums across lanes. Keys
// that no query of the block may see are never touched.

#include <limits>

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/attention.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

using vector_math::exp;

constexpr int64_t kQueries = 32;

// An array of [batch, position, head, feature].
struct Heads {
  explicit Heads(const Array& array)
      : place(array),
        strides{array.strides[0], array.strides[1], array.strides[2], array.strides[3]} {}

  Place place;
  std::array<int64_t, 4> strides;
};

// What both directions know before they run.
struct Problem {
  explicit Problem(KernelBuilder& builder)
      : causal(builder.node().attrs[0] != 0),
        batches(builder.operand(0).sizes[0]),
        queries(builder.operand(0).sizes[1]),
        heads(builder.operand(0).sizes[2]),
        key_width(builder.operand(0).sizes[3]),
        keys(builder.operand(2).sizes[1]),
        value_width(builder.operand(2).sizes[3]),
        q(builder.wide_view(0)),
        k(builder.wide_view(1)),
        v(builder.wide_view(2)),
        scale(builder.operand(3)),
        // Two blocks of scores and one of transposed features.
        blocks(builder.scratch((2 * keys + std::max(key_width, value_width)) * kQueries *
                               elementSize(q.place.dtype))),
        gemm(builder.scratch(kGemmScratchBytes)) {}

  int64_t cost_of_block() const { return kQueries * keys * (8 + (key_width + value_width) / 4); }

  bool causal;
  int64_t batches, queries, heads, key_width, keys, value_width;
  Heads q, k, v;
  Place scale;
  Scratch blocks, gemm;
};

// The queries of one head from `first` on.
template <typename T>
class Block {
 public:
  Block(const Problem& problem, const Launch& launch, int thread, int64_t head, int64_t first)
      : problem_(problem),
        launch_(launch),
        head_(head),
        first_(first),
        queries_(std::min(kQueries, problem.queries - first)),
        keys_(problem.causal ? std::min(problem.keys, first + queries_) : problem.keys),
        lanes_(round_up(queries_, kLanes<T>)),
        scale_(launch.scalar(problem.scale).to<T>()),
        scores_(launch.data<T>(problem.blocks, thread)),
        d_scores_(scores_ + problem.keys * kQueries),
        features_(d_scores_ + problem.keys * kQueries),
        gemm_scratch_(launch.data(problem.gemm, thread)) {}

  void forward(const Heads& out, const Place& logsumexp) {
    compute_scores();
    T statistics[kQueries];
    for (int64_t j = 0; j < lanes_; j += kLanes<T>) store(softmax(scores_ + j), statistics + j);
    std::copy_n(statistics, queries_, statistics_in(logsumexp));
    weigh_keys(scores_, problem_.v, problem_.value_width, out);
  }

  // Sets its rows of d_q, and adds to d_k and d_v.
  void backward(const Heads& out, const Place& logsumexp, const Heads& d_out, const Heads& d_q,
                const Heads& d_k, const Heads& d_v) {
    T shifts[kQueries] = {};
    T means[kQueries] = {};  // Of the gradients of a query's weights, under those weights.
    std::copy_n(statistics_in(logsumexp), queries_, shifts);
    for (int64_t i = 0; i < queries_; ++i) {
      const T* value = row(out, first_ + i);
      const T* gradient = row(d_out, first_ + i);
      means[i] = sum_over<T>(problem_.value_width,
                             [&](auto at) HWY_ATTR { return at.load(value) * at.load(gradient); });
    }

    compute_scores();
    dot_products(problem_.v, d_out, problem_.value_width, 1, d_scores_);
    for (int64_t j = 0; j < lanes_; j += kLanes<T>) {
      for (int64_t at = j; at < keys_ * kQueries; at += kQueries) {
        const Vector<T> weight = exp(load(scores_ + at) - load(shifts + j));
        store(weight, scores_ + at);
        store(weight * (load(d_scores_ + at) - load(means + j)) * splat(scale_), d_scores_ + at);
      }
    }
    add_weighed_queries(scores_, d_out, problem_.value_width, d_v);
    add_weighed_queries(d_scores_, problem_.q, problem_.key_width, d_k);
    weigh_keys(d_scores_, problem_.k, problem_.key_width, d_q);
  }

 private:
  T* row(const Heads& array, int64_t position) const {
    return launch_.data<T>(array.place) + head_ / problem_.heads * array.strides[0] +
           position * array.strides[1] + head_ % problem_.heads * array.strides[2];
  }
  Matrix<T> rows(const Heads& array, int64_t position) const {
    return {row(array, position), array.strides[1], array.strides[3]};
  }
  T* statistics_in(const Place& place) const {
    return launch_.data<T>(place) + head_ * problem_.queries + first_;
  }

  // result[key, query] = factor * dot(by_key[key], by_query[query]).
  void dot_products(const Heads& by_key, const Heads& by_query, int64_t width, T factor,
                    T* result) {
    if (width == 0) return void(std::fill_n(result, keys_ * kQueries, 0));
    if (queries_ < kQueries) std::fill_n(features_, width * kQueries, 0);
    pack_matrix(rows(by_query, first_).transposed(), width, queries_, features_, kQueries);
    for (int64_t at = 0; factor != 1 && at < width * kQueries; at += kLanes<T>) {
      store(load(features_ + at) * splat(factor), features_ + at);
    }
    multiply(
        Gemm<T>{keys_, lanes_, width, rows(by_key, 0), {features_, kQueries}, result, kQueries},
        gemm_scratch_);
  }

  // result[query] = the sum of weights[key, query] * by_key[key].
  void weigh_keys(const T* weights, const Heads& by_key, int64_t width, const Heads& result) {
    if (width == 0) return;
    multiply(Gemm<T>{queries_,
                     width,
                     keys_,
                     {weights, 1, kQueries},
                     rows(by_key, 0),
                     row(result, first_),
                     result.strides[1]},
             gemm_scratch_);
  }

  // result[key] += the sum of weights[key, query] * by_query[query].
  void add_weighed_queries(const T* weights, const Heads& by_query, int64_t width,
                           const Heads& result) {
    if (width == 0) return;
    multiply(Gemm<T>{keys_,
                     width,
                     queries_,
                     {weights, kQueries},
                     rows(by_query, first_),
                     row(result, 0),
                     result.strides[1],
                     rows(result, 0)},
             gemm_scratch_);
  }

  void compute_scores() {
    dot_products(problem_.k, problem_.q, problem_.key_width, scale_, scores_);
    for (int64_t key = first_ + 1; problem_.causal && key < keys_; ++key) {
      std::fill_n(scores_ + key * kQueries, key - first_, -std::numeric_limits<T>::infinity());
    }
  }

  // Turns one vector's width of scores into weights, and returns their logsumexp.
  Vector<T> softmax(T* scores) const {
    const int64_t end = keys_ * kQueries;
    Vector<T> max = load(scores);
    for (int64_t at = 0; at < end; at += kQueries) max = hn::Max(max, load(scores + at));
    Vector<T> sum = splat(T{0});
    for (int64_t at = 0; at < end; at += kQueries) {
      const Vector<T> power = exp(load(scores + at) - max);
      store(power, scores + at);
      sum += power;
    }
    const Vector<T> share = splat(T{1}) / sum;
    for (int64_t at = 0; at < end; at += kQueries) store(load(scores + at) * share, scores + at);
    return max + vector_math::log(sum);
  }

  const Problem& problem_;
  const Launch& launch_;
  int64_t head_;  // Counted through all batches.
  int64_t first_;
  int64_t queries_;
  int64_t keys_;   // Those that some query sees.
  int64_t lanes_;  // The queries, padded to whole vectors.
  T scale_;
  T* scores_;
  T* d_scores_;
  T* features_;
  std::byte* gemm_scratch_;
};

void build_attention(KernelBuilder& builder) {
  const Problem problem(builder);
  const Heads out(builder.wide_result(0));
  const Place logsumexp = builder.result(1);
  visit_wide_real(logsumexp.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      const int64_t blocks = ceil_div(problem.queries, kQueries);
      launch.parallel_each(problem.batches * problem.heads * blocks, problem.cost_of_block(),
                           [&](int64_t i, int thread) {
                             Block<T>(problem, launch, thread, i / blocks, i % blocks * kQueries)
                                 .forward(out, logsumexp);
                           });
    });
  });
}

// A head stays on one thread, because all its blocks add to the same d_k and d_v.
void build_attention_backward(KernelBuilder& builder) {
  const auto with_dense_features = [&](size_t operand) {
    const Array array = builder.wide_view(operand);
    return Heads(array.strides.back() == 1 ? array : builder.widen(array));
  };
  const auto cleared = [&](size_t result) {
    const Array array = builder.wide_result(result);
    add_zeros(builder, array);
    return Heads(array);
  };
  const Problem problem(builder);
  const Heads out = with_dense_features(4);
  const Place logsumexp = builder.wide_operand(5);
  const Heads d_out = with_dense_features(6);
  const Heads d_q(builder.wide_result(0));
  const Heads d_k = cleared(1);
  const Heads d_v = cleared(2);
  visit_wide_real(logsumexp.dtype, [&]<typename T>(T) {
    builder.add([=](const Launch& launch) {
      const int64_t cost = 2 * ceil_div(problem.queries, kQueries) * problem.cost_of_block();
      launch.parallel_each(problem.batches * problem.heads, cost, [&](int64_t head, int thread) {
        for (int64_t first = 0; first < problem.queries; first += kQueries) {
          Block<T>(problem, launch, thread, head, first)
              .backward(out, logsumexp, d_out, d_q, d_k, d_v);
        }
      });
    });
  });
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

TARRY_DISPATCH_FACTORY(build_attention)
TARRY_DISPATCH_FACTORY(build_attention_backward)

}  // namespace tarry::backend::cpu
#endif
