#include "core/distributed/fsdp/outside.h"

#include <tarry/distributed/tensor.h>

#include "core/autograd/history.h"
#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry::core {

Tensor unsharded(const Tensor& tensor) {
  return distributed::full_tensor(tensor, {}, /*async=*/true);
}

void unshard_where_needed(std::span<Tensor> tensors) {
  const auto is_from_parameters = [](const Tensor& tensor) {
    return tensor.defined() && data_mesh_of(array_of(tensor)) != nullptr;
  };
  if (std::ranges::none_of(tensors, is_from_parameters)) return;
  SmallVector<Argument, 8> arguments;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) arguments.push_back(array_of(tensor));
  }
  if (!any_must_unshard(arguments)) return;
  for (Tensor& tensor : tensors) {
    if (is_from_parameters(tensor)) tensor = unsharded(tensor);
  }
}

void check_not_own_data(const Tensor& target, const Tensor& value) {
  if (!must_unshard(array_of(target), array_of(value))) return;
  if (!is_tracked(value)) return;
  fail(call_name(),
       "the target comes from fully sharded parameters, so it cannot take a value that has a "
       "gradient and may differ between ranks; use the form that is not in place");
}

}  // namespace tarry::core
