#include "core/distributed/parameters.h"

#include <tarry/autograd.h>
#include <tarry/distributed/tensor.h>

#include <map>

#include "core/autograd/placement.h"
#include "core/distributed/member.h"
#include "core/ops/compose.h"
#include "core/record/record.h"

namespace tarry::core {

Tensor own_elements(const Tensor& tensor) {
  return is_distributed(array_of(tensor)) ? distributed::to_local(tensor.detach()) : tensor;
}

void take_values_of(int root, const Tensor& tensor, distributed::ProcessGroup group) {
  const Tensor own = own_elements(tensor);
  const uint64_t version = array_of(own).storage->version;
  // On the root too, where broadcast_() would keep the old value and so send a copy.
  assign(array_of(own), Member(group).broadcast(own, root).result);
  array_of(own).storage->version = version;
}

void move_parameters(ArrayRef<Placing> placings) {
  std::map<Origin, const Tensor*> firsts;
  std::vector<const Tensor*> leaders;
  for (const Placing& placing : placings) {
    const Tensor& tensor = placing.tensor;
    const Tensor* first = firsts.try_emplace(origin_of(tensor), &tensor).first->second;
    if (array_of(*first) != array_of(tensor)) {
      fail(call_name(),
           "{} and {} share elements but lay them out differently, so they could not stay tied; "
           "register one, and take the view in forward()",
           describe(*first), describe(tensor));
    }
    leaders.push_back(first);
  }
  const NoGradGuard no_grad;
  for (size_t i = 0; i < placings.size(); ++i) {
    const auto& [tensor, sharding, group] = placings[i];
    if (group && leaders[i] == &tensor) take_values_of(0, tensor, *group);
    tensor.set_data(leaders[i] == &tensor ? redistributed(tensor, sharding, ir::Why::kRequest)
                                          : *leaders[i]);
    if (tensor.grad().defined()) place_like(tensor, tensor.mutable_grad());
  }
}

std::vector<bool> true_anywhere(const std::vector<bool>& flags, distributed::ProcessGroup group) {
  std::vector<uint8_t> bytes(flags.begin(), flags.end());
  const Tensor own = make_tensor(upload({kBool, {std::ssize(bytes)}}, bytes.data()));
  const Array any = Member(group, ir::Why::kMetadata).all_reduce(own, PartialOp::MAX).result;
  if (std::ranges::count(bytes, 0) > 0) download(any, bytes.data());
  return {bytes.begin(), bytes.end()};
}

}  // namespace tarry::core
