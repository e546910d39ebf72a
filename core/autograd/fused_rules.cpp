#include "core/autograd/fused_rules.h"

#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <cmath>

#include "core/ops/compose.h"

namespace tarry::core {
namespace {

namespace ops = ir::ops;

std::vector<Tensor> composed_attention_gradients(Context& c) {
  const auto by_head = [](const Tensor& x) { return widened(x).transpose(1, 2); };
  const auto by_position = [&](const Tensor& x) { return x.transpose(1, 2).to(c.dtype(0)); };
  const Tensor query = by_head(c.a());
  const Tensor key = by_head(c.b());
  const Tensor d_out = by_head(c.grad());
  const Scalar scale = c.operand(3).scalar();

  Tensor scores = query.matmul(key.mT()) * scale;
  if (c.attrs()[0] != 0) {
    const Tensor is_seen = scores.new_ones({query.size(-2), key.size(-2)}, kBool).tril();
    scores = where(is_seen, scores, -HUGE_VAL);
  }
  const Tensor weights = scores.softmax(-1);
  const Tensor d_weights = d_out.matmul(by_head(c.c()).mT());
  const Tensor d_scores = weights * (d_weights - (d_weights * weights).sum(-1, true)) * scale;
  return {by_position(d_scores.matmul(key)), by_position(d_scores.mT().matmul(query)),
          by_position(weights.mT().matmul(d_out))};
}

std::vector<Tensor> composed_layer_norm_gradients(Context& c) {
  const Tensor x = widened(c.a());
  const Tensor d_y = widened(c.grad());
  const Tensor centred = x - x.mean(-1, true);
  const Tensor rstd = (centred.square().mean(-1, true) + c.operand(3).scalar()).rsqrt();
  const Tensor unit = centred * rstd;
  const Tensor d_unit = d_y * widened(c.b());
  const Tensor d_x =
      rstd * (d_unit - d_unit.mean(-1, true) - unit * (d_unit * unit).mean(-1, true));
  return {d_x.to(c.dtype(0)), sum_to(d_y * unit, c.sizes(1)).to(c.dtype(1)),
          sum_to(d_y, c.sizes(2)).to(c.dtype(2))};
}

Tensor composed_cross_entropy_logits(Context& c) {
  const Tensor target = c.b().unsqueeze(-1);
  const Tensor is_target = target == arange(c.a().size(-1), target.device());
  const Tensor chances = widened(c.a()).softmax(-1);
  const Tensor slope = where(is_target, chances - 1, chances) * c.grad().unsqueeze(-1);
  return where(target == c.operand(2).scalar(), 0, slope).to(c.dtype(0));
}

}  // namespace

std::vector<Tensor> attention_gradients(Context& c) {
  if (grad_enabled) return composed_attention_gradients(c);
  return dispatch_many(ops::attention_backward,
                       {c.a(), c.b(), c.c(), c.operand(3), c.result(), c.result(1), c.grad()},
                       c.attrs());
}

std::vector<Tensor> layer_norm_gradients(Context& c) {
  if (grad_enabled) return composed_layer_norm_gradients(c);
  return dispatch_many(ops::layer_norm_backward,
                       {c.a(), c.b(), c.result(1), c.result(2), c.grad()});
}

Tensor cross_entropy_logits(Context& c) {
  if (grad_enabled) return composed_cross_entropy_logits(c);
  return dispatch(ops::cross_entropy_backward, {c.a(), c.b(), c.operand(2), c.result(1), c.grad()});
}

}  // namespace tarry::core
