#include <tarry/distributed/collectives.h>
#include <tarry/distributed/in_place.h>
#include <tarry/pointwise.h>

#include "core/autograd/custom.h"
#include "core/distributed/member.h"
#include "core/distributed/reduction_gradient.h"

namespace tarry::distributed {
namespace {

using core::Member;

// A tensor for `result`, whose gradient `backward` turns into that of `input`.
template <typename Backward>
Tensor differentiable(const Tensor& input, core::Array result, const Backward& backward) {
  Tensor output = core::make_tensor(std::move(result));
  if (core::needs_backward(input)) {
    core::attach_backward(input, output, [backward](TensorList gradients) {
      return std::vector<Tensor>{backward(gradients[0])};
    });
  }
  return output;
}

core::Array nothing(const Tensor& model) { return core::array_of(model.new_zeros({0})); }

// Off the root there is only an empty tensor, where the next op needs `sizes`. Adding its sum keeps
// this rank in the graph, so that it joins the collectives of a second derivative.
Tensor or_zeros(const Tensor& tensor, bool is_root, IntArrayRef sizes) {
  return is_root ? tensor : tensor.new_zeros(sizes) + tensor.sum();
}

}  // namespace

Tensor all_reduce(const Tensor& tensor, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("all_reduce");
  return differentiable(
      tensor, Member(group).all_reduce(tensor, op).result,
      [group, own = ReductionGradient(tensor, op, group)](const Tensor& gradient) {
        return own(all_reduce(gradient, ReduceOp::SUM, group));
      });
}

Tensor broadcast(const Tensor& tensor, int root, ProcessGroup group) {
  TARRY_CALL("broadcast");
  return differentiable(tensor, Member(group).broadcast(tensor, root).result,
                        [root, group](const Tensor& gradient) {
                          return or_zeros(reduce(gradient, root, ReduceOp::SUM, group),
                                          group.rank() == root, gradient.sizes());
                        });
}

Tensor reduce(const Tensor& tensor, int root, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("reduce");
  const Member member(group);
  const bool is_root = member.is_root(root);
  const core::Array result = member.reduce(tensor, root, op).result;
  return differentiable(tensor, is_root ? result : nothing(tensor),
                        [=, sizes = result.sizes,
                         own = ReductionGradient(tensor, op, group)](const Tensor& gradient) {
                          return own(broadcast(or_zeros(gradient, is_root, sizes), root, group));
                        });
}

Tensor all_gather(const Tensor& tensor, ProcessGroup group) {
  TARRY_CALL("all_gather");
  const Member member(group);
  const DimVector sizes(tensor.sizes());
  return differentiable(tensor,
                        core::reshaped(member.all_gather(tensor).result, member.joined(sizes)),
                        [group, sizes](const Tensor& gradient) {
                          return reduce_scatter(gradient, ReduceOp::SUM, group).view(sizes);
                        });
}

Tensor gather(const Tensor& tensor, int root, ProcessGroup group) {
  TARRY_CALL("gather");
  const Member member(group);
  const bool is_root = member.is_root(root);
  const DimVector sizes(tensor.sizes());
  const DimVector joined = member.joined(sizes);
  const core::Array result = member.gather(tensor, root).result;
  return differentiable(
      tensor, is_root ? core::reshaped(result, joined) : result, [=](const Tensor& gradient) {
        return scatter(or_zeros(gradient, is_root, joined), root, group).view(sizes);
      });
}

Tensor reduce_scatter(const Tensor& tensor, ReduceOp op, ProcessGroup group) {
  TARRY_CALL("reduce_scatter");
  const Member member(group);
  const Tensor stacked = tensor.detach().reshape(member.stacked(member.share_of(tensor.sizes())));
  return differentiable(tensor, member.reduce_scatter(stacked, op).result,
                        [group, own = ReductionGradient(tensor, op, group)](
                            const Tensor& gradient) { return own(all_gather(gradient, group)); });
}

Tensor scatter(const Tensor& tensor, int root, ProcessGroup group) {
  TARRY_CALL("scatter");
  const Member member(group);
  const bool is_root = member.is_root(root);
  const DimVector sizes(tensor.sizes());
  const ir::Type piece{tensor.dtype(), member.share_of(sizes)};
  const DeviceType device = tensor.device().type();
  const Tensor stacked = tensor.detach().reshape(member.stacked(piece.shape));
  return differentiable(tensor, member.scatter(stacked, piece, device, root).result,
                        [=](const Tensor& gradient) {
                          return or_zeros(gather(gradient, root, group), is_root, sizes);
                        });
}

Tensor all_to_all(const Tensor& tensor, ProcessGroup group) {
  TARRY_CALL("all_to_all");
  const DimVector shares = Member(group).splits(tensor, {});
  return all_to_all(tensor, shares, shares, group);
}

Tensor all_to_all(const Tensor& tensor, IntArrayRef output_split_sizes,
                  IntArrayRef input_split_sizes, ProcessGroup group) {
  TARRY_CALL("all_to_all");
  const Member member(group);
  const DimVector sent = member.splits(tensor, input_split_sizes);
  const DimVector received(output_split_sizes);
  return differentiable(
      tensor, member.all_to_all(tensor, received, sent).result,
      [=](const Tensor& gradient) { return all_to_all(gradient, sent, received, group); });
}

Tensor send(const Tensor& tensor, int peer, ProcessGroup group) {
  TARRY_CALL("send");
  const DimVector sizes(tensor.sizes());
  Member(group).send(core::array_of(tensor), peer);
  return differentiable(tensor, nothing(tensor), [=](const Tensor& gradient) {
    return recv(or_zeros(gradient, false, sizes), peer, group);
  });
}

Tensor recv(const Tensor& like, int peer, ProcessGroup group) {
  TARRY_CALL("recv");
  const core::Array target = core::array_of(like.new_empty(like.sizes()));
  Member(group).receive(target, peer);
  return differentiable(like, target, [peer, group](const Tensor& gradient) {
    return or_zeros(send(gradient, peer, group), false, gradient.sizes());
  });
}

void barrier(ProcessGroup group) {
  TARRY_CALL("barrier");
  ibarrier(group).wait();
}

}  // namespace tarry::distributed
