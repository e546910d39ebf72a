#include "backend/user_op.h"

#include <tarry/user_op.h>

#include "core/autograd/function.h"
#include "core/distributed/fsdp/outside.h"
#include "core/ops/compose.h"
#include "core/record/record.h"
#include "core/sharding/apply.h"
#include "core/sharding/view.h"
#include "core/user_ops/schema.h"

namespace tarry {

using namespace core;

struct core::RegisteredOp {
  RegisteredOp(OpDefinition given, Schema parsed)
      : definition(std::move(given)),
        schema(std::move(parsed)),
        primitive(schema.name, definition.cpu(), definition.cuda()) {
    if (!definition.sharding().empty()) sharding = parse_sharding(definition.sharding(), schema);
  }

  OpDefinition definition;
  Schema schema;
  std::optional<ShardingRule> sharding;
  backend::UserOp primitive;
};

namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, RegisteredOp> ops;
};

// Never destroyed, as plans refer to their ops until the process ends.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

struct Arguments {
  std::vector<Tensor> inputs;
  std::vector<size_t> terms;  // For each input, the tensor parameter that it belongs to.
  std::vector<Scalar> numbers;
};

bool fits(const IValue& value, Schema::Type type) {
  switch (type) {
    case Schema::Type::kTensor: return value.isTensor();
    case Schema::Type::kTensorList: return value.isTensorList();
    case Schema::Type::kInt: return value.isInt();
    case Schema::Type::kFloat: return value.isDouble() || value.isInt();
    case Schema::Type::kBool: return value.isBool();
    case Schema::Type::kScalar: break;
  }
  return value.isScalar();
}

Arguments sorted(const Schema& schema, const std::vector<IValue>& values) {
  if (values.size() != schema.parameters.size()) {
    fail(call_name(), "takes {} arguments, but got {}", schema.parameters.size(), values.size());
  }
  Arguments arguments;
  for (size_t i = 0, term = 0; i < values.size(); ++i) {
    const IValue& value = values[i];
    const auto& [type, name] = schema.parameters[i];
    if (!fits(value, type)) {
      fail(call_name(), "`{}` must be {}, but is {}", name, name_of(type), value.tagKind());
    }
    if (value.isScalar()) {
      const Scalar number = value.toScalar();
      arguments.numbers.push_back(type == Schema::Type::kFloat ? number.toDouble() : number);
      continue;
    }
    for (const IValue& tensor : value.isTensor() ? ArrayRef(value) : value.toListRef()) {
      arguments.inputs.push_back(tensor.toTensor());
      arguments.terms.push_back(term);
    }
    ++term;
  }
  if (arguments.inputs.empty()) fail(call_name(), "needs at least one tensor");
  return arguments;
}

std::vector<ir::Type> result_types(const RegisteredOp& op, const Arguments& arguments) {
  ShapeCall call{{}, arguments.numbers};
  for (const Tensor& input : arguments.inputs) {
    call.inputs.push_back({input.scalar_type(), input.sizes().vec()});
  }
  std::vector<ir::Type> types;
  for (const TensorType& type : op.definition.shape()(call)) {
    types.push_back({type.dtype, DimVector(type.sizes)});
  }
  if (types.size() != op.schema.result_count) {
    fail(call_name(), "its schema has {} results, but its shape rule gave {}",
         op.schema.result_count, types.size());
  }
  return types;
}

// On one device too, so that a wrong rule shows before the op ever meets a distributed tensor.
void check_sharding(const ShardingRule& rule, const Arguments& arguments,
                    ArrayRef<ir::Type> types) {
  std::vector<std::pair<const ShardingTerm*, IntArrayRef>> tensors;
  tensors.reserve(arguments.inputs.size() + types.size());
  for (size_t i = 0; i < arguments.inputs.size(); ++i) {
    tensors.emplace_back(&rule.arguments[arguments.terms[i]], arguments.inputs[i].sizes());
  }
  for (size_t i = 0; i < types.size(); ++i) tensors.emplace_back(&rule.results[i], types[i].shape);
  check_sizes(tensors);
}

void check_needs_no_rule(const RegisteredOp& op, const Arguments& arguments) {
  const auto is_spread = [](const Tensor& input) { return is_distributed(array_of(input)); };
  if (std::ranges::none_of(arguments.inputs, is_spread)) return;
  std::string inputs;
  for (const Tensor& input : arguments.inputs) {
    const ShardingPtr sharding = sharding_of(array_of(input));
    inputs += fmt::format("{}{} {}", inputs.empty() ? "" : ", ", describe(input),
                          sharding ? to_string(*sharding) : "plain");
  }
  fail(op.schema.name,
       "has no sharding rule, but got distributed tensors: {}. Give it one with "
       "OpDefinition::sharding, such as \"...i,io->...o\", or call it on to_local() or "
       "full_tensor()",
       inputs);
}

Rule rule_for(const ShardingRule& terms, const Arguments& arguments, ArrayRef<ir::Type> types) {
  Rule rule;
  for (size_t i = 0; i < arguments.inputs.size(); ++i) {
    rule.operands.push_back(
        labels_of(terms.arguments[arguments.terms[i]], arguments.inputs[i].dim()));
  }
  rule.operands.resize(rule.operands.size() + arguments.numbers.size());
  for (size_t i = 0; i < types.size(); ++i) {
    rule.results.push_back(labels_of(terms.results[i], std::ssize(types[i].shape)));
  }
  keep_unsplittable_whole(rule);
  return rule;
}

std::vector<Tensor> record_call(const RegisteredOp& op, const Arguments& arguments) {
  if (!op.sharding) check_needs_no_rule(op, arguments);
  const bool is_on_gpu = arguments.inputs[0].is_cuda();
  if (!(is_on_gpu ? op.definition.cuda() : op.definition.cpu())) {
    fail(call_name(), "has no kernel for its tensors' device; give it one with OpDefinition::{}",
         is_on_gpu ? "cuda" : "cpu");
  }
  const std::vector<ir::Type> types = result_types(op, arguments);
  if (op.sharding) check_sharding(*op.sharding, arguments, types);

  std::vector<Argument> operands;
  operands.reserve(arguments.inputs.size() + arguments.numbers.size());
  for (const Tensor& input : arguments.inputs) operands.emplace_back(array_of(input));
  operands.insert(operands.end(), arguments.numbers.begin(), arguments.numbers.end());
  std::vector<Array> arrays = any_distributed(operands)
                                  ? record_by_rule(rule_for(*op.sharding, arguments, types),
                                                   {op.primitive, operands, {}, types})
                                  : record_many(op.primitive, operands, {}, types);
  std::vector<Tensor> outputs;
  outputs.reserve(arrays.size());
  for (Array& array : arrays) outputs.push_back(make_tensor(std::move(array)));
  return outputs;
}

std::vector<Tensor> apply(const RegisteredOp& op, const std::vector<IValue>& values) {
  Arguments arguments = sorted(op.schema, values);
  unshard_where_needed(arguments.inputs);
  const auto forward = [&](autograd::AutogradContext* context) {
    std::vector<Tensor> outputs = record_call(op, arguments);
    if (!op.definition.gradient()) return outputs;
    std::vector<Tensor> saved = arguments.inputs;
    saved.insert(saved.end(), outputs.begin(), outputs.end());
    context->save_for_backward(std::move(saved));
    return outputs;
  };
  const auto backward = [&op, count = arguments.inputs.size(), numbers = arguments.numbers](
                            autograd::AutogradContext* context,
                            const std::vector<Tensor>& upstream) {
    if (!op.definition.gradient()) {
      fail(op.schema.name, "has no gradient; give it one with OpDefinition::gradient");
    }
    return op.definition.gradient()({*context, count, numbers, upstream});
  };
  return apply_function(
      {nullptr, forward, backward, {arguments.inputs.begin(), arguments.inputs.end()}},
      current_call);
}

}  // namespace

CustomOp register_op(OpDefinition definition) {
  TARRY_CALL("register_op");
  Schema schema = parse_schema(definition.schema());
  const std::string name = schema.name;
  if (!definition.shape()) fail(call_name(), "{} needs a shape rule", name);
  if (!definition.cpu() && !definition.cuda()) fail(call_name(), "{} needs a kernel", name);
  const auto has_name = [&](const ir::OpDef* op) { return op->name == name; };
  const std::lock_guard lock(registry().mutex);
  if (std::ranges::any_of(ir::builtin_ops(), has_name) || registry().ops.contains(name)) {
    fail(call_name(), "there is already an op called {}", name);
  }
  return CustomOp(
      registry().ops.try_emplace(name, std::move(definition), std::move(schema)).first->second);
}

std::optional<CustomOp> find_op(const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().ops.find(name);
  return found != registry().ops.end() ? std::optional(CustomOp(found->second)) : std::nullopt;
}

std::vector<Tensor> CustomOp::call(const std::vector<IValue>& arguments) const {
  TARRY_CALL(op_->schema.name.c_str());
  return apply(*op_, arguments);
}

Tensor CustomOp::call_for_one(const std::vector<IValue>& arguments) const {
  TARRY_CALL(op_->schema.name.c_str());
  if (op_->schema.result_count != 1) {
    fail(call_name(), "has {} results, so it needs CustomOp::call", op_->schema.result_count);
  }
  return apply(*op_, arguments).front();
}

}  // namespace tarry
