#include <cmath>

#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

void matmul(Call& call) {
  Values& c = call.results[0];
  const int64_t m = c.sizes.end()[-2];
  const int64_t n = c.sizes.back();
  const int64_t k = call.operands[0].sizes.back();
  for (int64_t i = 0; i < c.numel(); ++i) {
    const Number* a = call.operands[0].data.data() + i / n * k;
    const Number* b = call.operands[1].data.data() + i / n / m * k * n;
    Number sum = call.operands.size() > 2 ? call.operands[2].data[i] : 0;
    for (int64_t p = 0; p < k; ++p) sum += a[p] * b[p * n + i % n];
    c.data[i] = sum;
  }
}

// The features of one position of one head, in an array of [batch, position, head, feature].
Number* features(Values& array, int64_t head, int64_t position) {
  const int64_t heads = array.sizes[2];
  return array.data.data() + array.offset({head / heads, position, head % heads, 0});
}

Number dot(const Number* a, const Number* b, int64_t count) {
  Number sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

void add_scaled(Number* to, Number factor, const Number* from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

// Calls visit(head, query, its scores for the keys that it sees), in the order of the logsumexp.
void for_queries(Call& call, const std::function<void(int64_t, int64_t, const Numbers&)>& visit) {
  Values& q = call.operands[0];
  Values& k = call.operands[1];
  for (int64_t head = 0; head < q.sizes[0] * q.sizes[2]; ++head) {
    for (int64_t query = 0; query < q.sizes[1]; ++query) {
      Numbers scores(call.attrs[0] != 0 ? std::min(query + 1, k.sizes[1]) : k.sizes[1]);
      for (int64_t key = 0; key < std::ssize(scores); ++key) {
        scores[key] = call.operands[3].data[0] *
                      dot(features(q, head, query), features(k, head, key), q.sizes[3]);
      }
      visit(head, query, scores);
    }
  }
}

void attention(Call& call) {
  Values& v = call.operands[2];
  Number* logsumexp = call.results[1].data.data();
  for_queries(call, [&](int64_t head, int64_t query, const Numbers& scores) {
    Number sum = 0;
    for (const Number score : scores) sum += std::exp(score);
    *logsumexp++ = std::log(sum);
    for (int64_t key = 0; key < std::ssize(scores); ++key) {
      add_scaled(features(call.results[0], head, query), std::exp(scores[key]) / sum,
                 features(v, head, key), v.sizes[3]);
    }
  });
}

void attention_backward(Call& call) {
  Values& q = call.operands[0];
  Values& k = call.operands[1];
  Values& v = call.operands[2];
  const Number* logsumexp = call.operands[5].data.data();
  for_queries(call, [&](int64_t head, int64_t query, const Numbers& scores) {
    const Number* d_out = features(call.operands[6], head, query);
    const Number mean = dot(d_out, features(call.operands[4], head, query), v.sizes[3]);
    for (int64_t key = 0; key < std::ssize(scores); ++key) {
      const Number weight = std::exp(scores[key] - *logsumexp);
      const Number d_dot = call.operands[3].data[0] * weight *
                           (dot(d_out, features(v, head, key), v.sizes[3]) - mean);
      add_scaled(features(call.results[0], head, query), d_dot, features(k, head, key), q.sizes[3]);
      add_scaled(features(call.results[1], head, key), d_dot, features(q, head, query), q.sizes[3]);
      add_scaled(features(call.results[2], head, key), weight, d_out, v.sizes[3]);
    }
    ++logsumexp;
  });
}

// ../cpu/gemm_test.cpp has the shapes that are too large for these references.
void add_matmul_cases(std::vector<OpCase>& cases) {
  const DimVector shapes[] = {{0, 3, 4},   {3, 0, 4},        {3, 4, 0},      {1, 1, 1},
                              {1, 40, 9},  {9, 1, 40},       {7, 19, 5},     {14, 83, 6},
                              {3, 5, 300}, {2, 3, 4, 16, 5}, {2, 35, 34, 33}};
  for (const DimVector& shape : shapes) {  // Batch dimensions, then m, n and k.
    const IntArrayRef mnk = IntArrayRef(shape).slice(shape.size() - 3);
    const auto matrices = [&](int64_t rows, int64_t columns) {
      DimVector sizes(IntArrayRef(shape).slice(0, shape.size() - 3));
      sizes.append({rows, columns});
      return tensor(sizes, -1, 3);
    };
    const Argument a = matrices(mnk[0], mnk[2]);
    const Argument b = matrices(mnk[2], mnk[1]);
    cases.push_back({&ops::matmul, {a, b}, {}, matmul, {}, {}, 32});
    cases.push_back({&ops::matmul, {a, b, matrices(mnk[0], mnk[1])}, {}, matmul, {}, {}, 32});
  }
}

void add_attention_cases(std::vector<OpCase>& cases) {
  struct Shape {
    int64_t batch, queries, keys, heads, key_width, value_width;
    std::vector<ScalarType> only_dtypes = {};
  };
  const Shape shapes[] = {{0, 2, 2, 1, 2, 2},
                          {1, 0, 2, 1, 2, 2},
                          {1, 2, 3, 1, 0, 2},
                          {1, 2, 3, 1, 2, 0},
                          {1, 1, 1, 1, 1, 1},
                          {2, 5, 9, 3, 4, 7},
                          {1, 70, 37, 1, 3, 2},
                          {1, 66, 66, 2, 16, 16},
                          // On a GPU: three tiles of keys, and features in two chunks, then in
                          // more than one block takes.
                          {1, 20, 131, 1, 4, 4, {kFloat32}},
                          {1, 131, 67, 1, 4, 4, {kFloat64}},
                          {1, 9, 5, 2, 40, 36, {kBFloat16}},
                          {1, 5, 6, 1, 136, 165, {kFloat32}}};
  for (const auto& [batch, queries, keys, heads, key_width, value_width, dtypes] : shapes) {
    const Argument out = tensor({batch, queries, heads, value_width}, -1, 1);
    const std::vector<Argument> forward = {tensor({batch, queries, heads, key_width}, -1, 1),
                                           tensor({batch, keys, heads, key_width}, -2, 2),
                                           tensor({batch, keys, heads, value_width}, -1, 1),
                                           scalar(0.375)};
    std::vector<Argument> backward = forward;
    backward.insert(backward.end(), {out, wide_tensor({batch, heads, queries}, 2, 4), out});
    for (const int64_t causal : {0, 1}) {
      cases.push_back({&ops::attention, forward, {causal}, attention, {}, {}, 32, dtypes});
      cases.push_back(
          {&ops::attention_backward, backward, {causal}, attention_backward, {}, {}, 64, dtypes});
    }
  }
  // Scores whose exponentials overflow f32.
  const Argument large = tensor({1, 4, 1, 2}, 8, 9);
  cases.push_back({&ops::attention, {large, large, large, scalar(1)}, {1}, attention, {}, {}, 32});
  // Scores of -inf for more keys than a tile has, before any that count.
  Numbers masked(70, -INFINITY);
  masked[67] = masked[69] = 1;
  cases.push_back({&ops::attention,
                   {tensor({1, 2, 1, 1}, 1, 2), tensor_of({1, 70, 1, 1}, masked),
                    tensor({1, 70, 1, 2}), scalar(1)},
                   {0},
                   attention,
                   {},
                   {},
                   32});
}

}  // namespace

void add_product_cases(std::vector<OpCase>& cases) {
  add_matmul_cases(cases);
  add_attention_cases(cases);
}

}  // namespace tarry::backend
