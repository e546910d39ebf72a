// Ops with kernels of your own. They are recorded, planned and run like any other.
//
//   const tarry::CustomOp axpy = tarry::register_op(
//       tarry::OpDefinition("axpy(Tensor x, Tensor y, float alpha) -> Tensor")
//           .shape([](const tarry::ShapeCall& call) { return std::vector{call.inputs[0]}; })
//           .cpu(axpy_kernel));
//   tarry::Tensor z = axpy(x, y, 0.5);
#pragma once

#include <tarry/arg.h>
#include <tarry/function.h>
#include <tarry/kernel_call.h>

namespace tarry {
namespace core {
struct RegisteredOp;
}

struct TensorType {
  ScalarType dtype;
  std::vector<int64_t> sizes;
};

// In all three kinds of call, the inputs are the tensor arguments, with lists spelled out, and the
// numbers are the other arguments.
struct ShapeCall {
  std::vector<TensorType> inputs;
  std::vector<Scalar> numbers;
};

class GradientCall {
 public:
  GradientCall(const autograd::AutogradContext& context, size_t input_count,
               ArrayRef<Scalar> numbers, TensorList gradients)
      : numbers(numbers), gradients(gradients), context_(context), input_count_(input_count) {}

  size_t input_count() const { return input_count_; }
  // These throw if the tensor has been changed in place since.
  Tensor input(size_t index) const { return context_.get_saved_variable(index); }
  Tensor output(size_t index) const { return context_.get_saved_variable(input_count_ + index); }
  bool is_needed(size_t input) const { return context_.needs_input_grad(input); }

  ArrayRef<Scalar> numbers;
  TensorList gradients;  // Of the outputs.

 private:
  const autograd::AutogradContext& context_;
  size_t input_count_;
};

struct OpDefinition {
  using ShapeRule = std::function<std::vector<TensorType>(const ShapeCall&)>;
  using GradientRule = std::function<std::vector<Tensor>(const GradientCall&)>;

  explicit OpDefinition(std::string schema) : schema_(std::move(schema)) {}

  // "name(TYPE argument, ...) -> Tensor", or "-> (Tensor, Tensor, ...)". A TYPE is Tensor,
  // Tensor[], int, float, bool or Scalar.
  TARRY_ARG(std::string, schema);
  // The types of the outputs. It runs at the call, and should throw at arguments that do not fit.
  TARRY_ARG(ShapeRule, shape);
  // A kernel runs later and on another thread. Its outputs must depend on its arguments alone, and
  // it may not use Tensors. What it throws is thrown by the first read that depends on it.
  TARRY_ARG(KernelFunction, cpu);
  TARRY_ARG(KernelFunction, cuda);
  // A gradient for each input, written with ops. Undefined is zero.
  TARRY_ARG(GradientRule, gradient);
  // Which dimensions can be split between ranks, in the manner of einsum: "...i,io->...o". There is
  // a term for each tensor argument and result. Dimensions with one letter are split together, and
  // if no result has that letter, the ranks' results add up to the whole. `_` is never split.
  TARRY_ARG(std::string, sharding);
};

class CustomOp {
 public:
  explicit CustomOp(const core::RegisteredOp& op) : op_(&op) {}

  std::vector<Tensor> call(const std::vector<IValue>& arguments) const;

  // For an op with one result. Inlined, so that errors name the line of its caller.
  template <typename... Arguments>
  [[gnu::always_inline]] Tensor operator()(const Arguments&... arguments) const {
    return call_for_one({IValue(arguments)...});
  }

 private:
  Tensor call_for_one(const std::vector<IValue>& arguments) const;

  const core::RegisteredOp* op_;
};

// Throws if the definition is incomplete or malformed, or its name is taken.
CustomOp register_op(OpDefinition definition);
std::optional<CustomOp> find_op(const std::string& name);

}  // namespace tarry
