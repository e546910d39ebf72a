// The streams differ, so these cases compare types and errors, and draws whose outcome is certain.
// tests/core/ops/random_test.cpp has the distributions.
#include <ATen/CPUGeneratorImpl.h>

#include "tests/oracle/suite.h"

namespace oracle {
namespace {

at::Generator seeded() { return at::make_generator<at::CPUGeneratorImpl>(5); }

Tensor twice_the_same(Tensor (*draw)(const at::Generator&)) {
  return draw(seeded()) == draw(seeded());
}

}  // namespace

// clang-format off
SUITE(random) {
  constexpr int kDtypes = kF32 | kF64 | kBf16 | kI64 | kBool;
  constexpr int kLayouts = kDtypes | kStrided | kExpanded | kEmpty | kZeroDim;

  suite.given({fractions({2, 3})});
  CASE(torch::rand({2, 0, 3}, a.options())).random().only(kDtypes);
  CASE(torch::randn({3}, a.options())).random().only(kDtypes);
  CASE(torch::randn({-3})).random().only(kF32);
  CASE(torch::rand_like(a)).random().only(kLayouts);
  CASE(torch::randn_like(a, torch::kFloat16)).random().only(kLayouts);
  CASE(torch::randn_like(a, seeded(), {}, torch::MemoryFormat::Contiguous)).random().only(kStrided);
  CASE(torch::randint(2, {3}, a.options())).random().only(kDtypes);
  CASE(torch::randint(5, {3}, a.options())).random().only(kDtypes);
  CASE(torch::randint(-4, -3, {2})).only(kF32);
  CASE(torch::randint(3, 3, {2})).only(kF32);
  CASE(torch::randint(300, {2}, torch::kUInt8)).only(kF32);
  CASE(torch::randint_like(a, 1)).only(kLayouts);
  CASE(torch::randint_like(a, 7, 8, torch::kInt32)).only(kF32);
  CASE(std::get<0>(torch::randperm(5, a.options()).sort())).only(kDtypes);
  CASE(std::tuple(torch::randperm(0), torch::randperm(1, seeded()))).only(kF32);
  CASE(torch::randperm(-1)).only(kF32);
  CASE(torch::randperm(3000, torch::kFloat16)).only(kF32);

  CASE(torch::normal(2.0, 0.0, {2})).only(kF32);
  CASE(torch::normal(2.0, 1.0, {2}, seeded(), a.options())).random().only(kDtypes);
  CASE(torch::normal(2.0, -1.0, {2})).only(kF32);
  CASE(at::normal(a, 0.0));
  CASE(at::normal(a, -1.0)).only(kF32);
  CASE(at::normal(1.5, a * 0)).only(kLayouts);
  CASE(at::normal(a[0], a * 0)).only(kLayouts);
  CASE(at::normal(a, a.t())).only(kF32);
  CASE(at::normal(0.0, -a)).random().only(kF32).differs(kF32, "a tensor of parameters is not read");

  CASE(torch::bernoulli(a.round())).only(kLayouts);
  CASE(a.round().bernoulli(seeded())).only(kF32);
  CASE(torch::bernoulli(a + 1)).random().only(kF32).differs(kF32, "a tensor of parameters is not read");
  CASE(torch::bernoulli(a, 1.0)).only(kLayouts);
  CASE(a.bernoulli(0.0)).only(kF32);
  CASE(a.bernoulli_(1.0)).only(kLayouts);
  CASE(a.bernoulli_(1.5)).only(kF32);
  CASE(a.bernoulli_(torch::arange(3, a.device()).ge(1).to(torch::kFloat64))).only(kDtypes | kZeroDim);

  CASE(a.uniform_(2, 2)).only(kLayouts);
  CASE(a.uniform_(2, 1)).only(kF32);
  CASE(a.normal_(3, 0)).only(kLayouts);
  CASE(a.normal_(0, -1)).only(kF32);
  CASE(a.log_normal_()).random().only(kLayouts);
  CASE(a.log_normal_(0, 0)).only(kF32);
  CASE(a.exponential_(2)).random().only(kLayouts);
  CASE(a.exponential_(0)).only(kF32);
  CASE(a.cauchy_()).random().only(kLayouts);
  CASE(a.cauchy_(0, 0)).only(kF32);
  CASE(a.geometric_(1 - 1e-12)).only(kLayouts);
  CASE(a.geometric_(1)).only(kF32);
  CASE(a.random_()).random().only(kLayouts);
  CASE(a.random_(1)).only(kLayouts);
  CASE(a.random_(-3, -2)).only(kDtypes);
  CASE(a.clone().random_(1 << 24, std::nullopt, seeded()) >= 1 << 24).only(kF64 | kI64);
  CASE(a.random_(0)).only(kF32);

  CASE(torch::multinomial(a, 2)).random().reads().only(kLayouts);
  CASE(a.multinomial(5, true, seeded())).random().reads().only(kLayouts);
  CASE(torch::multinomial(a, 4)).reads().only(kF32);
  CASE(torch::multinomial(a - 1, 1)).reads().only(kF32);
  CASE(torch::multinomial(torch::eye(3, a.options()), 1)).reads().only(kF32);

  CASE(twice_the_same([](const at::Generator& g) { return torch::rand({3}, g); })).only(kF32);
  CASE(twice_the_same([](const at::Generator& g) { return torch::randn({3}, g); })).only(kF32);
  CASE(twice_the_same([](const at::Generator& g) { return torch::randint(99, {3}, g); })).only(kF32);
  CASE(twice_the_same([](const at::Generator& g) { return torch::randperm(9, g); })).only(kF32);
  CASE(twice_the_same([](const at::Generator& g) { return torch::empty({3}).random_(g); })).only(kF32);
  STEPS(auto g = seeded(); auto copy = g.clone(); auto first = torch::rand({3}, g);
        return std::tuple(first == torch::rand({3}, copy), first == torch::rand({3}, g));).only(kF32);
  STEPS(auto g = seeded(); auto state = g.get_state(); auto first = torch::rand({3}, g);
        g.set_state(state); return first == torch::rand({3}, g);).only(kF32);
  STEPS(auto g = at::detail::createCPUGenerator(); const auto first = g.current_seed();
        const std::lock_guard lock(g.mutex()); g.set_current_seed(9); const auto second = g.current_seed();
        const auto third = g.seed(); return std::tuple(first % 1000, second, third == g.current_seed());).only(kF32);
  STEPS(torch::manual_seed(3); torch::cuda::manual_seed(4); torch::cuda::manual_seed_all(5);
        const auto seed = at::detail::getDefaultCPUGenerator().current_seed();
        torch::manual_seed(0); return seed;).only(kF32);
  STEPS(seeded().set_state(a); return true;).only(kF32);
}
// clang-format on

}  // namespace oracle
