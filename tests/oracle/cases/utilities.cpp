// What programs use besides ops: errors, checks, containers and the small types.
#include "tests/oracle/suite.h"

namespace oracle {
namespace {

// The handler that takes what `body` throws.
std::string handler_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::runtime_error&) {
    return "runtime_error";
  } catch (const c10::IndexError&) {
    return "IndexError";
  } catch (const c10::ValueError&) {
    return "ValueError";
  } catch (const c10::Error&) {
    return "Error";
  }
  return "none";
}

std::string message_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const c10::Error& error) {
    return error.msg();
  }
  return "none";
}

// What `body` writes to `stream`.
std::string written_to(std::ostream& stream, const std::function<void()>& body) {
  const std::ostringstream text;
  std::streambuf* const own = stream.rdbuf(text.rdbuf());
  body();
  stream.rdbuf(own);
  return text.str();
}

template <typename T>
std::string limits_of() {
  using L = std::numeric_limits<T>;
  std::ostringstream text;
  for (const T& value : {L::min(), L::max(), L::lowest(), L::epsilon(), L::round_error(),
                         L::infinity(), L::denorm_min()}) {
    text << value << ' ';
  }
  return c10::str(text.str(), std::isnan(static_cast<float>(L::quiet_NaN())), ' ', +L::digits, ' ',
                  +L::digits10, ' ', +L::max_digits10, ' ', +L::min_exponent, ' ', +L::max_exponent,
                  ' ', +L::min_exponent10, ' ', +L::max_exponent10, ' ', +L::has_infinity);
}

template <typename T>
float updated() {
  T x = 1.5F;
  x += T(0.01F);
  x *= T(3);
  x -= T(1);
  x /= T(7);
  return x;
}

c10::Dict<std::string, int64_t> ages() {
  c10::Dict<std::string, int64_t> entries;
  entries.insert("b", 1);
  entries.insert("a", 2);
  entries.insert("b", 3);
  entries.insert_or_assign("a", 4);
  return entries;
}

int64_t sum_below(int64_t end, int64_t grain) {
  const auto add = [](int64_t first, int64_t last, int64_t total) {
    for (int64_t i = first; i < last; ++i) total += i;
    return total;
  };
  return at::parallel_reduce(0, end, grain, int64_t{0}, add, std::plus<>());
}

}  // namespace

// clang-format off
SUITE(utilities) {
  using c10::IValue;

  suite.given({data({2, 3})});
  CASE(handler_of([&] { a.mm(a); }) + handler_of([&] { a.size(2); }) + handler_of([&] { a[2]; })).only(kF32);
  CASE(handler_of([&] { a.sum(-3); }) + handler_of([&] { a.index({0, 0, 0}); })).only(kF32);
  CASE(handler_of([&] { a.sum()[0]; }) + handler_of([&] { a.sum().slice(); }) + handler_of([&] { a.index({a}); })).only(kF32);
  CASE(handler_of([&] { a.narrow(0, 5, 1); }) + handler_of([&] { a.narrow(0, 1, 5); })).only(kF32);
  CASE(written_to(std::cout, [&] { torch::print(a.cpu()); })).reads().only(kF32);
  CASE(written_to(std::cerr, [&] { torch::ones({2}, torch::kCPU).print(); Tensor().print(); })).only(kF32);
  CASE(c10::str(IValue(a.cpu()))).reads().only(kF32);
  CASE(IValue(std::vector{a, a * 2}).toTensorList().get(1)).only(kF32);
  STEPS(const c10::DeviceGuard guard(a.device()); const c10::OptionalDeviceGuard other(at::device_of(a)); return a.is_pinned();).only(kF32);
  CASE(c10::multiply_integers(at::DimVector(a.sizes().begin() + 1, a.sizes().end()))).only(kF32);

  suite.given({});
  CASE(std::tuple(Tensor().sizes(), Tensor().numel(), Tensor().dim(), Tensor().size(0)));
  CASE(Tensor().size(1));
  CASE(Tensor().sum());
  CASE(torch::cat({Tensor(), torch::ones({2})}));

  CASE(message_of([] { TORCH_CHECK(1 > 2, "only ", 1) }) + message_of([] { TORCH_CHECK(true) }));
  CASE(handler_of([] { TORCH_CHECK_INDEX(false, "no"); }) + handler_of([] { TORCH_CHECK_VALUE(false, "no"); }));
  CASE(handler_of([] { TORCH_CHECK_TYPE(false, "no"); }) + handler_of([] { C10_THROW_ERROR(ValueError, "no"); }));
  // NOLINTNEXTLINE(performance-avoid-endl): programs write it, so it must compile.
  CASE(handler_of([] { TORCH_CHECK_EQ(1, 1) << "no" << std::endl; CHECK(true) << "no"; LOG(INFO) << "no"; }));
  CASE(handler_of([] { TORCH_CHECK_EQ(1, 2) << "no"; }) + handler_of([] { if (false) { TORCH_WARN("no") TORCH_WARN_ONCE("no") } }));

  CASE(limits_of<at::Half>());
  CASE(limits_of<at::BFloat16>());
  STEPS(at::Half x = 1; x += 0.0004884F; return static_cast<float>(x););
  CASE(std::tuple(updated<at::Half>(), updated<at::BFloat16>()));

  CASE(c10::str(IValue(), IValue(true), IValue(3), IValue(2.0), IValue(0.1), IValue(1e12), IValue("text")));
  CASE(c10::str(IValue(Sizes{1, 2}), IValue(c10::ivalue::Tuple::create(std::vector<IValue>{1})), IValue(ages())));
  CASE(torch::jit::IValue(c10::List<int64_t>({4, 5})).toIntList().get(1));
  CASE(std::tuple(ages().size(), ages().at("b"), ages().contains("c"), ages().begin()->key()));
  STEPS(int64_t total = 0; for (const auto& entry : ages()) total = 10 * total + entry.value(); return total;);
  STEPS(const auto all = ages(); all.insert("c", 0); return std::count_if(all.begin(), all.end(), [](const auto& entry) { return entry.value() < 2; }););
  CASE(torch::pickle_load(torch::pickle_save(ages())).toGenericDict().at("a").toInt()).reads();

  CASE(std::tuple(sum_below(0, 1), sum_below(10, 100), sum_below(100000, 0), sum_below(1001, 7)));
  CASE(std::unordered_set<torch::Device>{torch::kCPU, torch::kMPS, torch::Device("cpu")}.size());
  CASE(c10::str(torch::mps::is_available(), torch::Device("mps"), torch::Device(torch::kMPS, 0)));
  CASE(torch::ones({1}, torch::kMPS));
  STEPS(at::globalContext().setBenchmarkCuDNN(true); return at::globalContext().benchmarkCuDNN(););
  STEPS(const torch::autograd::DetectAnomalyGuard guard(false); return torch::autograd::AnomalyMode::is_enabled(););
}
// clang-format on

}  // namespace oracle
