#include "tests/core/nn/matchers.h"

namespace tarry::test {
namespace {

using testing::ElementsAre;

struct NetImpl : nn::Module {
  nn::Sequential body =
      register_module("body", nn::Sequential(nn::Linear(2, 3), nn::Dropout(),
                                             nn::Linear(nn::LinearOptions(3, 1).bias(false))));
  Tensor gain = register_parameter("gain", ones({1}));
  Tensor frozen = register_parameter("frozen", ones({1}), /*requires_grad=*/false);
  Tensor count = register_buffer("count", zeros({}, kInt64));
  Tensor average = register_buffer("average", zeros({1}));

  Tensor forward(const Tensor& x) { return body(x) * gain; }
};
TARRY_MODULE(Net);

struct Scale : nn::Module {
  Tensor forward(const Tensor& x, double factor) const { return x * factor; }
};

struct Count : nn::Module {
  int64_t forward(const Tensor& x) { return x.numel(); }
};

TEST(OrderedDict, KeepsInsertionOrderThroughErasure) {
  OrderedDict<std::string, int> dict = {{"c", 1}, {"a", 2}, {"b", 3}};
  dict.erase("c");
  dict.insert("c", 4);
  EXPECT_THAT(dict.keys(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(dict["b"], 3);
  EXPECT_EQ(dict[2].value(), 4);
  EXPECT_EQ(dict.find("d"), nullptr);
  EXPECT_THAT([&] { dict["d"]; }, fails_with("'d' is not defined"));
  EXPECT_THAT([&] { dict.insert("a", 5); }, fails_with("'a' is already defined"));
  EXPECT_THAT([&] { dict[3]; }, fails_with("no item 3 among 3"));
}

TEST(Module, ListsItsOwnMembersBeforeItsChildren) {
  const Net net;
  EXPECT_THAT(net->named_parameters().keys(),
              ElementsAre("gain", "frozen", "body.0.weight", "body.0.bias", "body.2.weight"));
  EXPECT_THAT(net->named_parameters(/*recurse=*/false).keys(), ElementsAre("gain", "frozen"));
  EXPECT_THAT(net->named_buffers().keys(), ElementsAre("count", "average"));
  EXPECT_THAT(net->named_modules("net").keys(),
              ElementsAre("net", "net.body", "net.body.0", "net.body.1", "net.body.2"));
  EXPECT_THAT(net->children(), ElementsAre(net->body.ptr()));
  EXPECT_TRUE(net->parameters()[0].is_same(net->gain));
  EXPECT_TRUE(net->gain.requires_grad());
  EXPECT_FALSE(net->frozen.requires_grad());
}

TEST(Module, ListsTheSameTensorsWithNamesAndWithout) {
  const auto is_same = [](const Tensor& a, const Tensor& b) { return a.is_same(b); };
  const nn::Sequential model{Net(), Net()};
  for (const bool recurse : {false, true}) {
    EXPECT_TRUE(std::ranges::equal(model->parameters(recurse),
                                   model->named_parameters(recurse).values(), is_same));
    EXPECT_TRUE(std::ranges::equal(model->buffers(recurse), model->named_buffers(recurse).values(),
                                   is_same));
  }
  EXPECT_EQ(model->parameters().size(), 10);
}

TEST(Module, RefusesBadMembers) {
  NetImpl net;
  EXPECT_THAT([&] { net.register_parameter("gain", ones({1})); }, fails_with("already defined"));
  EXPECT_THAT([&] { net.register_buffer("a.b", ones({1})); }, fails_with("'a.b'"));
  EXPECT_THAT([&] { net.register_module("", nn::Tanh()); }, fails_with("must not be empty"));
  EXPECT_THAT([&] { net.register_module("x", nn::Tanh(nullptr)); }, fails_with("holder is empty"));
  EXPECT_THAT([&] { net.modules(); }, fails_with("include_self = false"));
  EXPECT_EQ(net.modules(/*include_self=*/false).size(), 4);
}

TEST(Module, ModeAndApplyReachEveryDescendant) {
  const Net net;
  net->eval();
  int evaluating = 0, linears = 0;
  net->apply([&](nn::Module& module) {
    evaluating += !module.is_training();
    linears += module.as<nn::Linear>() != nullptr;
  });
  EXPECT_EQ(evaluating, 5);
  EXPECT_EQ(linears, 2);
  net->train();
  EXPECT_TRUE(net->body[1]->is_training());
}

TEST(Module, ToConvertsRealTensorsUnderTheirHandles) {
  const Net net;
  net(ones({4, 2})).sum().backward();
  const Tensor weight = net->body->at<nn::LinearImpl>(0).weight;
  const std::vector<double> before = values(weight);

  net->to(kFloat64);
  EXPECT_EQ(weight.dtype(), kFloat64);
  EXPECT_EQ(weight.grad().dtype(), kFloat64);
  EXPECT_EQ(values(weight), before);
  EXPECT_EQ(net->average.dtype(), kFloat64);
  EXPECT_EQ(net->count.dtype(), kInt64);

  net->zero_grad();
  net(ones({4, 2}, kFloat64)).sum().backward();
  EXPECT_EQ(weight.grad().dtype(), kFloat64);
  EXPECT_THAT([&] { net->to(kInt32); }, fails_with("i32 is not a floating-point dtype"));
}

TEST(Module, ZeroGradDropsOrZeroes) {
  const nn::Sequential model(nn::Linear(2, 1));
  const Tensor weight = model->parameters()[0];
  model(ones({1, 2})).sum().backward();
  EXPECT_THAT(values(weight.grad()), ElementsAre(1, 1));
  model->zero_grad(/*set_to_none=*/false);
  EXPECT_THAT(values(weight.grad()), ElementsAre(0, 0));
  model->zero_grad();
  EXPECT_FALSE(weight.grad().defined());
}

TEST(ModuleHolder, CopiesShareOneModule) {
  nn::Linear first(2, 2), second{nullptr};
  EXPECT_TRUE(second.is_empty());
  second = first;
  EXPECT_EQ(second.get(), first.get());
  EXPECT_EQ(nn::Linear(first).get(), first.get());
  EXPECT_EQ(first->name(), "torch::nn::LinearImpl");
}

TEST(Sequential, PassesAnyTypesAlong) {
  const nn::Sequential model(Scale{}, nn::ReLU());
  EXPECT_THAT(values(model(tensor({1.0, -1.0}), 3.0)), ElementsAre(3, 0));
  model->push_back("count", Count());
  EXPECT_EQ(model->forward<int64_t>(ones({5}), 3.0), 5);
  EXPECT_THAT(model->named_children().keys(), ElementsAre("0", "1", "count"));
  EXPECT_EQ(nn::AnyModule(Count()).forward<int64_t>(ones({2})), 2);
}

TEST(Sequential, NamesWhatDoesNotFit) {
  const nn::Sequential model(Scale{}, Count{});
  const Tensor x = ones({1});
  EXPECT_THAT([&] { model(x); }, fails_with("Scale takes 2 arguments, but got 1"));
  EXPECT_THAT([&] { model(x, 3); }, fails_with("must be of type double, but is of type int"));
  EXPECT_THAT([&] { model(x, 3.0); }, fails_with("call forward<long>()"));
  EXPECT_THAT([&] { model[2]; }, fails_with("index 2 is out of range for 2 members"));
  EXPECT_THAT([&] { model->at<nn::LinearImpl>(1); }, fails_with("not a tarry::nn::LinearImpl"));
  EXPECT_THAT([&] { nn::Sequential()(x); }, fails_with("at least one module"));
}

TEST(ModuleList, RegistersWhatItHolds) {
  const nn::ModuleList list(nn::Linear(1, 2), Count());
  list->push_back(nn::Linear(1, 3));
  EXPECT_THAT(list->named_parameters().keys(),
              ElementsAre("0.weight", "0.bias", "2.weight", "2.bias"));
  EXPECT_EQ(list[2]->as<nn::Linear>()->forward(ones({1})).numel(), 3);
  EXPECT_EQ(std::distance(list->begin(), list->end()), 3);
}

TEST(ModuleList, RenamesWhatAnInsertionMovesUp) {
  const nn::ModuleList list{nn::Tanh(), nn::ReLU(), nn::GELU()};
  list->insert(0, nn::Linear(1, 1));
  EXPECT_EQ(list->children(), std::vector(list->begin(), list->end()));
}

TEST(Clone, SharesNoTensorWithItsSource) {
  const Tensor given = ones({2, 2});
  const nn::ModuleList source(nn::Embedding::from_pretrained(given), nn::ParameterList(given),
                              nn::BCELoss(nn::BCELossOptions().weight(given)));
  const std::shared_ptr<nn::Module> twin = source->clone();
  ASSERT_EQ(twin->named_parameters().keys(), source->named_parameters().keys());
  for (const Tensor& tensor : twin->parameters()) nn::init::zeros_(tensor);
  twin->buffers().at(0).zero_();
  EXPECT_THAT(values(given), ElementsAre(1, 1, 1, 1));
}

TEST(Clone, KeepsTheNamesInASequential) {
  const nn::Sequential model({{"in", nn::Linear(1, 1)}, {"out", nn::Tanh()}});
  EXPECT_THAT(model->clone()->named_children().keys(), ElementsAre("in", "out"));
}

struct Lookup : nn::Module {
  static constexpr int kLine = __LINE__ + 1;
  Tensor forward(const Tensor& indices) { return table(indices); }

  nn::Embedding table = register_module("table", nn::Embedding(3, 2));
};

TEST(Sequential, RunTimeErrorsNameTheUsersLine) {
  const auto fails_at = [](int line) {
    return fails_with("module_test.cpp:" + std::to_string(line));
  };
  const Tensor out_of_range = tensor({7});
  const Tensor from_layer = nn::Sequential(nn::Embedding(3, 2))(out_of_range);
  EXPECT_THAT([&] { values(from_layer); }, fails_at(__LINE__ - 1));
  const Tensor from_own_module = nn::Sequential(Lookup())(out_of_range);
  EXPECT_THAT([&] { values(from_own_module); }, fails_at(Lookup::kLine));
}

}  // namespace
}  // namespace tarry::test
