#include "tests/core/ops/expect.h"

namespace tarry::test {
namespace {

std::vector<TensorType> as_first(const ShapeCall& call) { return {call.inputs[0]}; }

void axpy_kernel(const KernelCall& call) {
  const float* x = call.inputs[0].data<float>();
  const float* y = call.inputs[1].data<float>();
  for (int64_t i = 0; i < call.outputs[0].numel(); ++i) {
    call.outputs[0].data<float>()[i] = call.numbers[0].toFloat() * x[i] + y[i];
  }
}

const CustomOp& axpy() {
  static const CustomOp op = register_op(
      OpDefinition("demo::axpy(Tensor x, Tensor y, float alpha) -> Tensor")
          .shape([](const ShapeCall& call) {
            TARRY_CHECK(call.inputs[0].sizes == call.inputs[1].sizes, "the sizes differ");
            return as_first(call);
          })
          .cpu(axpy_kernel)
          .gradient([](const GradientCall& call) {
            return std::vector{call.gradients[0] * call.numbers[0], call.gradients[0]};
          })
          .sharding("..., ... -> ..."));
  return op;
}

// The product of a list's tensors, and their number.
const CustomOp& product() {
  static const CustomOp op =
      register_op(OpDefinition("product(Tensor[] factors) -> (Tensor, Tensor)")
                      .shape([](const ShapeCall& call) {
                        return std::vector<TensorType>{call.inputs[0], {kInt64, {}}};
                      })
                      .cpu([](const KernelCall& call) {
                        float* out = call.outputs[0].data<float>();
                        std::fill_n(out, call.outputs[0].numel(), 1);
                        for (const auto& factor : call.inputs) {
                          for (int64_t i = 0; i < factor.numel(); ++i)
                            out[i] *= factor.data<float>()[i];
                        }
                        *call.outputs[1].data<int64_t>() = std::ssize(call.inputs);
                      })
                      .gradient([](const GradientCall& call) {
                        std::vector<Tensor> gradients(call.input_count());
                        for (size_t i = 0; i < gradients.size(); ++i) {
                          if (call.is_needed(i))
                            gradients[i] = call.gradients[0] * call.output(0) / call.input(i);
                        }
                        return gradients;
                      }));
  return op;
}

CustomOp unary(const std::string& name, KernelFunction kernel, const std::string& sharding = "") {
  return register_op(OpDefinition(name + "(Tensor x) -> Tensor")
                         .shape(as_first)
                         .cpu(std::move(kernel))
                         .sharding(sharding));
}

using Floats = std::vector<float>;

TEST(UserOp, IsRecordedAndSeesViewsAsDense) {
  const Tensor x = counting({2, 2});
  Tensor z;
  {
    const SyncGuard guard;
    z = axpy()(x.t(), x[1].expand({2, 2}), 10) + 1;
  }
  x.zero_();
  EXPECT_EQ(z.to_vector<float>(), Floats({3, 24, 13, 34}));
  EXPECT_EQ((*find_op("demo::axpy"))(ones({0}), ones({0}), 1.0).to_vector<float>(), Floats());
  EXPECT_FALSE(find_op("demo::nothing"));
}

TEST(UserOp, NeedsNoNewPlanForANewNumber) {
  const Tensor x = ones({});
  synchronize();
  EXPECT_EQ(axpy()(x, x, 1.0).item<float>(), 2);
  const int64_t plans = stats().plans_compiled;
  EXPECT_EQ(axpy()(x, x, 2.0).item<float>(), 3);
  EXPECT_EQ(stats().plans_compiled, plans);
}

TEST(UserOp, HasItsGradient) {
  const Tensor x = tensor({1.0, 2.0}, requires_grad());
  const Tensor z = axpy()(x, x * x, 3);
  EXPECT_EQ(z.grad_fn()->name(), "DemoAxpyBackward0");
  z.mul_(2).sum().backward();  // The gradient does not read what was changed.
  EXPECT_EQ(x.grad().to_vector<float>(), Floats({10, 14}));
}

TEST(UserOp, TakesListsAndGivesSeveralResults) {
  const Tensor x = tensor({1.0, 2.0}, requires_grad());
  const std::vector<Tensor> results = product().call({std::vector{x, full({2}, 4.0), x}});
  EXPECT_EQ(results[1].item<int64_t>(), 3);
  EXPECT_FALSE(results[1].requires_grad());
  const Tensor slope = autograd::grad({results[0].sum()}, {x}, {}, true, true)[0];
  EXPECT_EQ(slope.to_vector<float>(), Floats({8, 16}));
  EXPECT_EQ(autograd::grad({slope.sum()}, {x}, {}, true)[0].to_vector<float>(), Floats({8, 8}));
  results[0].add_(1);
  EXPECT_ERROR(results[0].sum().backward(), "was changed in place");
}

TEST(UserOp, RefusesWrongArgumentsAtTheCall) {
  const Tensor x = ones({2});
  EXPECT_ERROR(axpy()(x, x), "[demo::axpy] takes 3 arguments, but got 2");
  EXPECT_ERROR(axpy()(x, 1, 1), "`y` must be Tensor, but is Int");
  EXPECT_ERROR(axpy()(x, Tensor(), 1), "undefined");
  EXPECT_ERROR(axpy()(x, ones({3}), 1), "the sizes differ");
  EXPECT_ERROR(product()(std::vector{x}), "needs CustomOp::call");
  EXPECT_ERROR(product().call({std::vector<Tensor>()}), "needs at least one tensor");
  const auto nothing = [](const KernelCall&) {};
  EXPECT_ERROR(unary("rows", nothing, "r_->r_")(x), "do not fit the term \"r_\"");
  EXPECT_ERROR(unary("square", nothing, "nn->nn")(ones({2, 3})), "do not fit the term \"nn\"");
  EXPECT_ERROR(unary("flat", nothing)(ones({1}, requires_grad())).backward(), "has no gradient");
  const CustomOp gpu_only =
      register_op(OpDefinition("gpu(Tensor x) -> Tensor").shape(as_first).cuda(nothing));
  EXPECT_ERROR(gpu_only(x), "give it one with OpDefinition::cpu");
}

TEST(UserOp, RefusesWrongDefinitions) {
  const auto define = [](const std::string& schema, const std::string& sharding = "") {
    register_op(OpDefinition(schema).shape(as_first).cpu(axpy_kernel).sharding(sharding));
  };
  EXPECT_ERROR(define(""), "expected a name at column 1");
  EXPECT_ERROR(define("f(Tensor x, str y) -> Tensor"), "bool or Scalar at column 13");
  EXPECT_ERROR(define("f(Tensor x)"), "expected '->'");
  EXPECT_ERROR(define("f(Tensor x) -> Tensor[]"), "expected the end");
  EXPECT_ERROR(define("f(Tensor x) -> Tensor", "a,b->a"), "must have 1 terms before");
  EXPECT_ERROR(define("matmul(Tensor x) -> Tensor"), "already an op called matmul");
  EXPECT_FALSE(find_op("f"));
  define("f(Tensor x) -> Tensor");
  EXPECT_ERROR(define("f(Tensor x) -> Tensor"), "already an op called f");
  EXPECT_ERROR(register_op(OpDefinition("g(Tensor x) -> Tensor")), "needs a shape rule");
  EXPECT_ERROR(register_op(OpDefinition("g(Tensor x) -> Tensor").shape(as_first)),
               "needs a kernel");
}

TEST(UserOp, FailsOnlyWhatDependsOnAKernelThatThrows) {
  const Tensor x = ones({1}, kFloat64);
  const Tensor bad = axpy()(x, x, 1) * 2;
  const int line = __LINE__ - 1;
  EXPECT_EQ((x + 1).item<double>(), 2);
  EXPECT_ERROR(bad.item(),
               "user_op_test.cpp:" + std::to_string(line) + ": it asked for another dtype");
  EXPECT_ERROR(unary("odd", [](const KernelCall&) { throw 1; })(x).item(), "not a std::exception");
  EXPECT_ERROR(unary("nested", [](const KernelCall&) { ones({1}); })(x).item(), "inside a kernel");
}

}  // namespace
}  // namespace tarry::test
