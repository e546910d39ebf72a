#include "tests/sync/points/quiet.h"

#include <sstream>

namespace tarry {
namespace {

namespace F = nn::functional;

Tensor reals() { return rand({2, 2}); }
Tensor integers() { return randint(2, {2, 2}); }
Tensor mask() { return reals() > 0.5; }
Tensor operand_for(std::string_view op) { return op.starts_with("bitwise") ? integers() : reals(); }

// The function and the method; and the in-place method too.
#define BOTH(name, self, ...)                   \
  tarry::name(self __VA_OPT__(, ) __VA_ARGS__); \
  (self).name(__VA_ARGS__);
#define ALL(name, self, ...)                  \
  BOTH(name, self __VA_OPT__(, ) __VA_ARGS__) \
  (self).name##_(__VA_ARGS__);

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-unused-return-value)
#define UNARY(name)             \
  ALL(name, operand_for(#name)) \
  name##_(operand_for(#name));
#define PREDICATE(name) BOTH(name, reals())
#define BINARY(name)                                \
  ALL(name, operand_for(#name), operand_for(#name)) \
  ALL(name, operand_for(#name), 2)
#define COMPARISON(name, symbol) (void)(operand_for(#name) symbol operand_for(#name));
#define ARITHMETIC(name, symbol, assigning) \
  COMPARISON(name, symbol)                  \
  operand_for(#name) assigning 2;

TEST(Quiet, PointwiseOps) {
  expect_quiet([] {
    TARRY_UNARY_OPS(UNARY)
    TARRY_PREDICATE_OPS(PREDICATE)
    TARRY_BINARY_OPS(BINARY)
    TARRY_COMPARISON_OPERATORS(COMPARISON)
    TARRY_ARITHMETIC_OPERATORS(ARITHMETIC)
    const Tensor x = reals();
    const Tensor number = x.sum();
    -x;
    ~integers();
    ALL(add, x, x, 2)
    ALL(div, x, number, "floor")
    ALL(clamp, x, 0, 1)
    ALL(clamp, x, number, number)
    ALL(masked_fill, x, mask(), 1)
    ALL(masked_fill, x, mask(), number)
    ALL(lerp, x, x, 0.5)
    ALL(lerp, x, x, number)
    ALL(addcmul, x, x, x)
    ALL(addcdiv, x, x, x)
    ALL(tril, x)
    ALL(triu, x)
    where(mask(), x, 0);
    x.where(mask(), x);
    isclose(gelu(x), x);
  });
}
// NOLINTEND(bugprone-macro-parentheses,bugprone-unused-return-value)

TEST(Quiet, ReductionsProductsAndIndexing) {
  expect_quiet([] {
    const Tensor x = reals();
    // clang-format off
    BOTH(sum, x) BOTH(mean, x) BOTH(prod, x) BOTH(max, x) BOTH(min, x) BOTH(max, x, 0)
    BOTH(min, x, 0) BOTH(amax, x) BOTH(amin, x) BOTH(argmax, x) BOTH(argmin, x) BOTH(var, x)
    BOTH(std, x) BOTH(norm, x) BOTH(all, x) BOTH(any, x) BOTH(cumsum, x, 0)
    BOTH(mm, x, x) BOTH(matmul, x, x) BOTH(addmm, x, x, x) BOTH(bmm, x.unsqueeze(0), x.unsqueeze(0))
    BOTH(softmax, x, 0) BOTH(log_softmax, x, 0)
    BOTH(gather, x, 0, integers()) BOTH(index_select, x, 0, integers()[0])
    ALL(scatter, x, 0, integers(), reals()) ALL(scatter_add, x, 0, integers(), reals());
    // clang-format on
    embedding(linear(layer_norm(dropout(x, 0.5, true), {2}), x), integers());
    scaled_dot_product_attention(x, x, x);
    scaled_dot_product_attention(x, x, x, mask(), 0.5);
    mse_loss(x, x);
    cross_entropy_loss(x, integers()[0], x[0]);
  });
}

TEST(Quiet, FactoriesViewsCopiesAndProperties) {
  expect_quiet([] {
    manual_seed(1);
    set_default_device(get_default_device());
    float own[2] = {};
    from_blob(own, {2}).exp();
    const Tensor x = tensor({{1.0, 2.0}, {3.0, 4.0}}) + scalar_tensor(1);
    // clang-format off
    empty({2}); zeros({2}); ones({2}); full({2}, 1); arange(2); linspace(0, 1, 2); eye(2); randn({2});
    empty_like(x); zeros_like(x); ones_like(x); full_like(x, 1); rand_like(x); randn_like(x);
    x.new_empty({2}); x.new_zeros({2}); x.new_ones({2}); x.new_full({2}, 1);
    x.uniform_(); x.normal_(); x.fill_(1); x.fill_(x.sum()); x.zero_(); x.copy_(reals());
    ALL(bernoulli, x) BOTH(clone, x) BOTH(detach, x) BOTH(reshape, x.t(), {4}) BOTH(flatten, x)
    BOTH(unflatten, x, 0, {1, 2}) BOTH(squeeze, x) BOTH(unsqueeze, x, 0) BOTH(transpose, x, 0, 1)
    BOTH(t, x) BOTH(permute, x, {1, 0}) BOTH(narrow, x, 0, 0, 1) BOTH(slice, x) BOTH(select, x, 0, 1)
    BOTH(unbind, x) BOTH(chunk, x, 2) BOTH(split, x, 1) BOTH(split_with_sizes, x, {1, 1})
    x.view({4}); x.view_as(x); x.reshape_as(x); x.mT(); x.expand({2, 2, 2}); x.expand_as(x);
    x.repeat({2, 1}); x.t().contiguous(); x.to(kFloat64); x.to(x.device()); x.type_as(integers());
    cat({x, x}); stack({x, x}); x[0] = 1; x[1] = reals()[0];
    // clang-format on
    std::ostringstream() << x.sizes() << x.strides() << x.size(0) << x.stride(0) << x.numel()
                         << x.storage_offset() << x.is_contiguous() << x.is_alias_of(x)
                         << toString(x.scalar_type()) << Device("cpu").str();
    EXPECT_EQ(cuda::is_available(), cuda::device_count() > 0);
    EXPECT_THROW(TARRY_CHECK(x.dim() == 0, "a check"), Error);
    EXPECT_THAT(Capture().launches(), testing::IsEmpty());
    EXPECT_THAT(Capture().waits(), testing::IsEmpty());
  });
}

TEST(Quiet, AFirstBackwardPass) {
  const auto loss_of = [](const Tensor& x) {
    x.remove_hook(x.register_hook([](const Tensor& gradient) { return gradient * 2; }));
    EXPECT_TRUE(x.is_leaf() && x.requires_grad() && GradMode::is_enabled());
    return cross_entropy_loss(dist::all_gather(x).tanh().t().mm(randn({4, 2})), integers()[0]);
  };
  expect_quiet([&] { loss_of(reals().requires_grad_()).backward(); });
  expect_quiet([&] { autograd::backward({loss_of(reals().set_requires_grad(true))}); });
  expect_quiet([&] {
    const Tensor x = reals().requires_grad_();
    x.mutable_grad() = autograd::grad({loss_of(x)}, {x})[0];
    const NoGradGuard no_grad;
    x.set_data(x - x.grad());
  });
}

TEST(Quiet, UsersOpsAndBoxedValues) {
  expect_quiet([] {
    const auto shape = [](const ShapeCall& call) { return call.inputs; };
    const auto nothing = [](const KernelCall&) {};
    register_op(OpDefinition("op(Tensor x, Scalar n) -> Tensor")
                    .shape(shape)
                    .cpu(nothing)
                    .cuda(nothing)
                    .gradient([](const GradientCall& call) { return std::vector{call.input(0)}; }));
    const CustomOp op = *find_op("op");
    const Tensor x = op(op.call({reals().requires_grad_(), 1})[0], Scalar(1));
    x.retain_grad();
    x.sum().backward();
    EXPECT_TRUE(x.retains_grad());

    GenericDict dict;
    dict.insert("x", x);
    dict.insert_or_assign(1, kFloat32);
    const IValue boxed = dict;
    EXPECT_TRUE(boxed == dict && boxed.toGenericDict().contains("x") && dict.begin() != dict.end());
    EXPECT_EQ(dict.at(1).tagKind() + dict.at("x").tagKind(), "IntTensor");
    set_default_dtype(promote_types(dict.at(1).toScalarType(), dict.at(1).toScalar().type()));
    EXPECT_FALSE(can_cast(x.dtype(), kBool) || x.dtype().name().empty());
  });
}

TEST(Quiet, ModulesAndOptimizersShortOfAStep) {
  expect_quiet([] {
    nn::Sequential model(nn::Embedding(2, 2), nn::Linear(2, 2),
                         nn::LayerNorm(std::vector<int64_t>{2}), nn::GELU(), nn::ReLU(), nn::Tanh(),
                         nn::Dropout());
    model->register_parameter("gain", reals());
    model->register_buffer("count", integers());
    model[0]->as<nn::Embedding>()->reset_parameters();
    model[1]->as<nn::Linear>()->reset_parameters();
    model[2]->as<nn::LayerNorm>()->reset_parameters();
    model->apply([](nn::Module& each) { EXPECT_NE(each.name(), ""); });
    EXPECT_EQ(model->modules().size(), model->named_modules().size());
    EXPECT_EQ(model->parameters().size(), model->named_parameters().size());
    EXPECT_EQ(model->buffers().size(), model->named_buffers().size());
    model->Module::train(true);
    model->Module::to(kFloat64);
    optim::AdamW optimizer(model->parameters());
    optimizer.add_param_group(optim::OptimizerParamGroup({reals()}));
    optimizer.param_groups()[0].options().set_lr(0.1);
    const dist::DistributedDataParallel ddp(model);
    ddp(integers()).sum().backward();
    optimizer.zero_grad(/*set_to_none=*/false);
    model->Module::zero_grad();

    const Tensor x = reals();
    F::mse_loss(F::softmax(F::relu(F::gelu(F::dropout(F::linear(x, x)))), 0), x);
    F::cross_entropy(F::layer_norm(x, F::LayerNormFuncOptions({2})), integers()[0]);
    using namespace nn::init;
    constant_(zeros_(ones_(uniform_(normal_(x)))), 1);
    kaiming_uniform_(kaiming_normal_(xavier_uniform_(xavier_normal_(x))));
  });
}

TEST(Quiet, CollectivesAndTheirPlainWaits) {
  expect_quiet([] { dist::ibarrier(); });
  expect_quiet([] {
    const dist::ProcessGroup world;
    const int peer = world.ranks()[world.size() - 1 - world.rank()];
    const Tensor x = reals();
    const Tensor stacked = empty({2, 2, 2});
    // clang-format off
    dist::all_reduce(x); dist::broadcast(x, 0); dist::reduce(x, 0); dist::all_gather(x);
    dist::gather(x, 0); dist::reduce_scatter(x); dist::scatter(x, 0); dist::all_to_all(x);
    dist::send(x, peer); dist::recv(x, peer).exp();
    // clang-format on
    for (const dist::Work& work :
         {dist::all_reduce_(x.t()), dist::broadcast_(x, 0), dist::reduce_(x, 0),
          dist::all_gather_(stacked, x), dist::gather_(stacked, x, 0),
          dist::reduce_scatter_(x, stacked), dist::scatter_(x, stacked, 0),
          dist::all_to_all_(x, reals()), dist::isend(x[0], peer), dist::irecv(x[1], peer)}) {
      EXPECT_TRUE(work.wait());
    }
    EXPECT_TRUE(dist::is_initialized());
    meet();
    dist::abort("it is over");
  });
}

}  // namespace
}  // namespace tarry
