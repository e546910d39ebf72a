// The step of a random program that trains: backward passes, each followed by a hand-written loop
// of all-reduces, whose buckets may launch early. All ranks come here, members or not.
#include "tests/support/tensors.h"
#include "tests/sync/property/program.h"

namespace tarry::test {

void Program::train(Group group) {
  // Large weights fill several buckets of the usual size, and small ones several tiny buckets.
  const bool is_large = seed_ % 16 == 15;
  std::vector<Tensor> weights(4 + shared_.below(4));
  for (Tensor& weight : weights) {
    const int64_t depth = is_large ? 1200 + shared_.below(3) * 300 : 1 + shared_.below(4);
    weight = (any().sin() + randn({depth, 1, 1})).requires_grad_();
  }

  for (int passes = is_large ? 1 : 1 + shared_.below(3); passes > 0; --passes) {
    const Tensor loss = loss_of(weights);
    const bool reduces_loss = shared_.one_in(4) && group.is_member();
    const Tensor shown =
        reduces_loss ? dist::all_reduce(loss.detach(), ReduceOp::MAX, group) : loss;
    maybe_read(shown, 4);
    loss.backward();
    maybe_read(shown, 12);
    reduce_gradients(weights, group);
    maybe_read(own_.among(weights).grad()[0], 4);

    const NoGradGuard no_grad;
    const bool accumulates = own_.one_in(4);
    for (Tensor& weight : weights) {
      weight.sub_(weight.grad() * 0.25);
      if (!accumulates) weight.mutable_grad() = Tensor();
    }
  }
  any() = own_.among(weights).detach()[0];
  results_.insert(results_.end(), weights.begin(), weights.end());
}

// The gradients become ready in the reverse of the order in which this uses the weights.
Tensor Program::loss_of(const std::vector<Tensor>& weights) {
  const int count = static_cast<int>(weights.size());
  std::vector<int> order = shared_.order(count);
  if (shared_.one_in(2)) std::ranges::sort(order);
  if (shared_.one_in(3) && own_.one_in(2)) order = own_.order(count);

  // A collective among the layers has another among their gradients.
  const Group group = shared_.among(groups_);
  const int mixed_after = shared_.below(4 * int64_t{count});
  const bool mixes = group.is_member() && (sums_are_exact_ || group.size() <= 2);

  Tensor hidden = any().sin();
  for (int layer = 0; layer < count; ++layer) {
    hidden = (hidden * weights[order[layer]]).mean(0).mm(hidden.t()).sin();
    if (layer == mixed_after && mixes) hidden = dist::all_reduce(hidden, ReduceOp::AVG, group);
  }
  return hidden.mean();
}

void Program::reduce_gradients(const std::vector<Tensor>& weights, Group group) {
  const Group second = shared_.among(groups_);
  const bool reduces_twice = shared_.one_in(8) && second.is_member();
  const ReduceOp op = reduce_op(group);
  const ReduceOp second_op = reduce_op(second);
  std::vector<int> order = shared_.order(static_cast<int>(weights.size()));
  if (!shared_.one_in(4)) std::ranges::sort(order);

  // Mostly every rank runs the same loop, since only then may anything launch early.
  Dice same({shared_.below(1 << 30)});
  Dice& style = shared_.one_in(3) ? own_ : same;
  const bool scales_before = style.one_in(3);
  const bool scales_after = style.one_in(3);
  const bool reads = style.one_in(6);
  const bool chains = style.one_in(8);

  Tensor previous;
  for (const int index : order) {
    const Tensor gradient = weights[index].grad();
    if (scales_before) gradient.div_(3);
    if (chains && previous.defined() && style.one_in(2)) gradient.add_(previous[0]);
    if (group.is_member()) dist::all_reduce_(gradient, op, group);
    if (reduces_twice) dist::all_reduce_(gradient, second_op, second);
    if (scales_after) gradient.mul_(0.75);
    if (reads) maybe_read(gradient[0], 3);
    previous = gradient;
  }
}

}  // namespace tarry::test
