#include <tarry/factories.h>
#include <tarry/layers.h>
#include <tarry/pointwise.h>

#include <cfloat>
#include <cmath>

#include "core/autograd/history.h"
#include "core/ops/compose.h"
#include "core/ops/dropout.h"

namespace tarry {

using namespace core;
namespace ops = ir::ops;

namespace {

Tensor along(const ir::OpDef& row_op, const Tensor& self, int64_t dim,
             std::optional<ScalarType> dtype) {
  dim = wrap_dim(dim, self.dim());
  const Tensor x = self.to(dtype.value_or(self.dtype()));
  check_real(x.dtype());
  if (x.dim() == 0) return reshaped(dispatch(row_op, {x.view(1)}), {});
  if (dim == x.dim() - 1) return dispatch(row_op, {x});
  return dispatch(row_op, {x.transpose(dim, -1)}).transpose(dim, -1).contiguous();
}

// A layer norm's weight or bias as one row. Half inputs may have f32 parameters.
Tensor as_row(const std::optional<Tensor>& parameter, double fallback, IntArrayRef shape,
              const Tensor& rows) {
  if (!is_given(parameter)) return filled(ir::numel(shape), fallback, rows.options());
  const ScalarType dtype = rows.dtype();
  if (parameter->sizes() != shape || parameter->dtype() != dtype) {
    fail(call_name(), "the weight and bias must be {}, but one is {}",
         ir::to_string({dtype, DimVector(shape)}), describe(*parameter));
  }
  return parameter->flatten();
}

// The first of the dimensions that are normalized.
int64_t check_normalized(const Tensor& input, IntArrayRef shape) {
  check_real(input.dtype());
  const int64_t first = input.dim() - static_cast<int64_t>(shape.size());
  if (shape.empty() || first < 0 || input.sizes().slice(first) != shape) {
    fail(call_name(), "{} must end in the normalized shape {}, which needs a dimension",
         describe(input), ir::to_string(shape));
  }
  return first;
}

// Repeats each head of a key or a value for the heads of the query that share it.
Tensor with_heads_of(const Tensor& query, const Tensor& shared) {
  check_dims_at_least(query, 3);
  check_dims_at_least(shared, 3);
  const int64_t heads = shared.size(-3);
  if (heads == 0 || query.size(-3) % heads != 0) {
    fail(call_name(), "{} query heads cannot be shared out among {}", query.size(-3), heads);
  }
  DimVector sizes(shared.dim() + 1, -1);
  sizes[shared.dim() - 2] = query.size(-3) / heads;
  return shared.unsqueeze(-3).expand(sizes).flatten(-4, -3);
}

void check_attention(const Tensor& query, const Tensor& key, const Tensor& value) {
  for (const Tensor* operand : {&query, &key, &value}) {
    check_dims_at_least(*operand, 2);
    check_same_dtype(query, *operand);
  }
  check_real(query.dtype());
  if (query.size(-1) != key.size(-1) || key.size(-2) != value.size(-2)) {
    fail(call_name(),
         "query {}, key {} and value {} must be [..., T, D], [..., S, D] and [..., S, E]",
         ir::to_string(query.sizes()), ir::to_string(key.sizes()), ir::to_string(value.sizes()));
  }
}

// The kernel takes [B, T, H, D], which is how projections lie in memory before their transpose.
Tensor fused_attention(const Tensor& query, const Tensor& key, const Tensor& value, bool is_causal,
                       double scale) {
  DimVector sizes =
      broadcast_sizes(broadcast_sizes(batch_sizes(query), batch_sizes(key)), batch_sizes(value));
  const auto by_position = [&](const Tensor& operand) {
    Tensor x = with_batch(operand, sizes);
    while (x.dim() < 4) x = x.unsqueeze(-3);
    return x.flatten(0, -4).transpose(1, 2);
  };
  const std::vector<Tensor> results = dispatch_many(
      ops::attention, {by_position(query), by_position(key), by_position(value), scale},
      is_causal ? 1 : 0);
  sizes.append({query.size(-2), value.size(-1)});
  const Tensor output = reshaped(standalone(results[0].transpose(1, 2)), sizes);
  return query.is_contiguous() ? output.contiguous() : output;
}

Tensor masked(const Tensor& scores, const Tensor& mask, ScalarType query_dtype) {
  const Tensor spread = mask.expand(scores.sizes());
  if (mask.dtype() == kBool) return where(spread, scores, -HUGE_VAL);
  if (mask.dtype() != query_dtype && mask.dtype() != kFloat32) {
    fail(call_name(), "the mask must be bool, f32 or of the query's dtype, but is {}",
         describe(mask));
  }
  return scores + spread;
}

// A query that may see no key gets zeros, and not the NaNs of a softmax over nothing.
Tensor attention_weights(const Tensor& scores) {
  const Tensor is_blind = (scores == -HUGE_VAL).all(-1, /*keepdim=*/true);
  return where(is_blind, 0, where(is_blind, 0, scores).softmax(-1));
}

}  // namespace

Tensor softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype) {
  TARRY_CALL("softmax");
  return along(ops::softmax, self, dim, dtype);
}

Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<ScalarType> dtype) {
  TARRY_CALL("log_softmax");
  return along(ops::log_softmax, self, dim, dtype);
}

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, bool /*cudnn_enable*/) {
  TARRY_CALL("layer_norm");
  const int64_t first = check_normalized(input, normalized_shape);
  const bool is_mixed = is_given(weight) && weight->dtype() == ir::wide(input.dtype());
  const Tensor rows = input.to(is_mixed ? weight->dtype() : input.dtype()).flatten(first);
  std::vector<Tensor> results =
      dispatch_many(ops::layer_norm, {rows, as_row(weight, 1, normalized_shape, rows),
                                      as_row(bias, 0, normalized_shape, rows), eps});
  return reshaped(std::move(results[0]), input.sizes()).to(input.dtype());
}

Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape,
                const std::optional<Tensor>& weight, std::optional<double> eps) {
  TARRY_CALL("rms_norm");
  const int64_t first = check_normalized(input, normalized_shape);
  if (is_given(weight) && weight->sizes() != normalized_shape) {
    fail(call_name(), "the weight must be {}, but is {}", ir::to_string(normalized_shape),
         describe(*weight));
  }
  const Tensor x = widened(input).contiguous();
  const DimVector dims = all_dims(x.dim());
  const Tensor mean_square = x.square().mean(IntArrayRef(dims).slice(first), /*keepdim=*/true);
  const double least = x.dtype() == kFloat64 ? DBL_EPSILON : FLT_EPSILON;
  const Tensor unit = x * (mean_square + eps.value_or(least)).rsqrt();
  return (is_given(weight) ? unit * *weight : unit).to(input.dtype());
}

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, double dropout_p,
                                    bool is_causal, std::optional<double> scale, bool enable_gqa) {
  TARRY_CALL("scaled_dot_product_attention");
  if (enable_gqa) {
    return scaled_dot_product_attention(query, with_heads_of(query, key),
                                        with_heads_of(query, value), attn_mask, dropout_p,
                                        is_causal, scale);
  }
  check_attention(query, key, value);
  check_dropout_probability(dropout_p);
  const double factor = scale.value_or(1 / std::sqrt(std::max<int64_t>(query.size(-1), 1)));
  if (!is_given(attn_mask) && dropout_p == 0 && key.size(-2) > 0) {
    return fused_attention(query, key, value, is_causal, factor);
  }

  Tensor scores = widened(query).matmul(widened(key).mT()) * factor;
  if (is_causal) {
    const Tensor is_seen = scores.new_ones({query.size(-2), key.size(-2)}, kBool).tril();
    scores = where(is_seen, scores, -HUGE_VAL);
  }
  if (is_given(attn_mask)) scores = masked(scores, *attn_mask, query.dtype());
  const Tensor weights = is_given(attn_mask) ? attention_weights(scores) : scores.softmax(-1);
  return dropout(weights, dropout_p, /*train=*/true).matmul(widened(value)).to(query.dtype());
}

}  // namespace tarry
