#include "core/dispatch.h"

#include "core/autograd/gradient.h"
#include "core/distributed/fsdp/outside.h"
#include "core/record/record.h"
#include "core/sharding/apply.h"
#include "core/sharding/factories.h"
#include "core/tensor/layout.h"

namespace tarry::core {
namespace {

using Arguments = SmallVector<Argument, 3>;

Arguments arguments_for(Operands operands) {
  Arguments arguments(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_tensor()) {
      arguments[i].array = &array_of(operands[i].tensor());
    } else {
      arguments[i].scalar = operands[i].scalar();
    }
  }
  return arguments;
}

bool keeps_real_type(const ir::OpDef& op, size_t operands) {
  const ir::PointwiseDef& def = op.pointwise;
  return op.kind == ir::OpKind::kPointwise && def.yields == ir::Yields::kSame &&
         def.domain != ir::Domain::kBits && static_cast<size_t>(def.arity) == operands;
}

// Calls `again` with the operands that unshard_where_needed() gives.
template <typename Again>
auto with_unsharded(Operands operands, const Again& again) {
  std::vector<Tensor> tensors(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_tensor()) tensors[i] = operands[i].tensor();
  }
  unshard_where_needed(tensors);
  std::vector<Operand> plain = operands.vec();
  for (size_t i = 0; i < plain.size(); ++i) {
    if (tensors[i].defined()) plain[i] = tensors[i];
  }
  return again(plain);
}

Array record_anywhere(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                      ArrayRef<ir::Type> declared) {
  return any_distributed(arguments) ? record_sharded(op, arguments, attrs, declared)
                                    : record(op, arguments, attrs, declared);
}

// The order of the first operand that does not broadcast, or failing that of the first.
DimVector common_memory_order(const Arguments& arguments) {
  const Array* first = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.array == nullptr) continue;
    if (argument.array->sizes.size() < 2) return {};
    if (!broadcasts(*argument.array)) return memory_order(*argument.array);
    if (first == nullptr) first = argument.array;
  }
  return first != nullptr ? memory_order(*first) : DimVector();
}

// Values are row-major, so a transposed result is a view of a node on untransposed operands.
Array record_in_order(const ir::OpDef& op, Arguments arguments, ArrayRef<ir::Type> declared,
                      IntArrayRef order) {
  std::array<Array, 3> arrays;
  std::vector<ir::Type> types = declared.vec();
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].array == nullptr) continue;
    arrays.at(i) = permuted(*arguments[i].array, order);
    arguments[i] = arrays[i];
    for (ir::Type& type : types) type.shape = arrays[i].sizes;
  }
  return permuted(record_anywhere(op, arguments, {}, types), inverse(order));
}

}  // namespace

[[gnu::flatten]] Tensor dispatch_if_alike(const ir::OpDef& op, Operands operands) {
  if (!keeps_real_type(op, operands.size())) return {};
  const Arguments arguments = arguments_for(operands);
  if (!are_alike(arguments)) return {};
  Tensor result = make_tensor(record_alike(op, arguments));
  if (any_tracked(operands)) track(gradient_of(op), operands, {}, result);
  return result;
}

Tensor dispatch(const ir::OpDef& op, Operands operands, IntArrayRef attrs,
                ArrayRef<ir::Type> declared) {
  if (Tensor result = dispatch_if_alike(op, operands); result.defined()) return result;
  const Arguments arguments = arguments_for(operands);
  if (any_must_unshard(arguments)) [[unlikely]] {
    return with_unsharded(operands,
                          [&](Operands plain) { return dispatch(op, plain, attrs, declared); });
  }
  const bool is_pointwise = op.kind == ir::OpKind::kPointwise;
  const DimVector order = is_pointwise ? common_memory_order(arguments) : DimVector();
  Tensor result = make_tensor(order.empty() ? record_anywhere(op, arguments, attrs, declared)
                                            : record_in_order(op, arguments, declared, order));
  if (any_tracked(operands)) track(gradient_of(op), operands, attrs, result);
  return result;
}

Tensor generate(const ir::OpDef& op, Operands numbers, IntArrayRef sizes, TensorOptions options) {
  const ir::Type type{options.dtype(), DimVector(sizes)};
  const DeviceType device = options.device().type();
  if (const PlacedLike* scope = PlacedLike::current()) {
    return make_tensor(scope->generate(op, arguments_for(numbers), type, device));
  }
  return make_tensor(record(op, arguments_for(numbers), {}, type, device));
}

std::vector<Tensor> dispatch_many(const ir::OpDef& op, Operands operands, IntArrayRef attrs) {
  const Arguments arguments = arguments_for(operands);
  if (any_must_unshard(arguments)) [[unlikely]] {
    return with_unsharded(operands,
                          [&](Operands plain) { return dispatch_many(op, plain, attrs); });
  }
  std::vector<Array> arrays = any_distributed(arguments) ? record_many_sharded(op, arguments, attrs)
                                                         : record_many(op, arguments, attrs);
  std::vector<Tensor> results;
  results.reserve(arrays.size());
  for (Array& array : arrays) results.push_back(make_tensor(std::move(array)));
  if (any_tracked(operands)) track(gradient_of(op), operands, attrs, results);
  return results;
}

}  // namespace tarry::core
