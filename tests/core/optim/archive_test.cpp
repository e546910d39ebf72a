#include <sstream>

#include "tests/core/nn/matchers.h"

namespace tarry::test {
namespace {

using namespace optim;

Tensor parameter(const std::vector<double>& start) {
  return tensor(start, dtype(kFloat64).requires_grad(true));
}

void take_step(Optimizer& optimizer) {
  optimizer.step([&] {
    optimizer.zero_grad();
    Tensor loss = cat(optimizer.parameters()).pow(4).sum();
    loss.backward();
    return loss;
  });
}

std::string saved(const Optimizer& optimizer) {
  std::ostringstream file;
  save(optimizer, file);
  return file.str();
}

void restore(Optimizer& optimizer, const std::string& file) {
  load(optimizer, file.data(), file.size());
}

// The numbers are those that samples/write.cpp prints.
template <typename Kind>
void expect_to_resume(const char* sample, const std::vector<double>& second,
                      const std::vector<double>& third) {
  Kind from_libtorch({parameter(second)});
  load(from_libtorch, std::string(SAMPLES_FOLDER "/") + sample);
  Kind from_tarry({parameter(second)});
  restore(from_tarry, saved(from_libtorch));
  for (Kind* each : {&from_libtorch, &from_tarry}) {
    take_step(*each);
    EXPECT_THAT(values(each->parameters()[0]), near(third));
  }
}

TEST(OptimizerArchive, ResumesWhereLibTorchStopped) {
  expect_to_resume<Adam>("adam.pt", {0.798986594432, -1.79920182001},
                         {0.705492291991, -1.69720928081});
  expect_to_resume<LBFGS>("lbfgs.pt", {0.690641912608, -0.987706711516},
                          {0.51366951481, -0.72559484771});
}

TEST(OptimizerArchive, ReplacesAllStateAndKeepsReferencesToOptions) {
  Adam optimizer({parameter({1})}, 0.1);
  const std::string fresh = saved(optimizer);
  OptimizerOptions& options = optimizer.param_groups()[0].options();
  options.set_lr(0.5);
  take_step(optimizer);
  restore(optimizer, fresh);
  EXPECT_EQ(options.get_lr(), 0.1);
  EXPECT_TRUE(optimizer.state().empty());
}

TEST(OptimizerArchive, OneThatDoesNotFitChangesNothing) {
  Adam optimizer({parameter({1}), parameter({1, 2})}, 0.1);
  take_step(optimizer);
  const auto first_state = [&] {
    const void* key = optimizer.parameters()[0].unsafeGetTensorImpl();
    return static_cast<const AdamParamState&>(*optimizer.state().at(key));
  };
  const AdamParamState before = first_state();
  const auto expect_refusal = [&](const std::string& file, const char* reason) {
    EXPECT_THAT([&] { restore(optimizer, file); }, fails_with(reason));
    EXPECT_EQ(optimizer.param_groups()[0].options().get_lr(), 0.1);
    EXPECT_TRUE(first_state() == before);
  };
  const auto of = [](Optimizer&& other) {
    take_step(other);
    return saved(other);
  };

  const Tensor p = parameter({3}), q = parameter({3, 4});
  expect_refusal(of(Adam({p})), "has 1 parameters in group 0, but the optimizer has 2");
  expect_refusal(of(Adam({OptimizerParamGroup({p}), OptimizerParamGroup({q})})), "has 2 groups");
  expect_refusal(of(Adam({p, parameter({3})})), "is f64[1], but its parameter here needs f64[2]");
  expect_refusal(of(Adam({p, ones({2}, requires_grad())})), "\"exp_avg\" is f32[2]");
  expect_refusal(of(SGD({p, q}, 0.5)), "has no \"betas\"");
  Adam out_of_range({p, q});
  out_of_range.param_groups()[0].options().set_lr(-1);
  expect_refusal(saved(out_of_range), "lr is -1");

  serialize::OutputArchive archive;
  std::ostringstream no_version, later_version;
  archive.save_to(no_version);
  expect_refusal(no_version.str(), "is not an optimizer's");
  archive.write("pytorch_version", IValue("9.0.0"));
  archive.save_to(later_version);
  expect_refusal(later_version.str(), "has version 9.0.0, but only 1.5.0 is known");
}

}  // namespace
}  // namespace tarry::test
