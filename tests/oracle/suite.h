// Cases in LibTorch's API. `tests/oracle/record.sh SUITE` runs them on real LibTorch and writes
// recorded/SUITE.txt; the tests run them on Tarry and compare. Each runs on every Variant of its
// operands, which are called a, b, c, d and e.
//
//   SUITE(gather) {  // In cases/gather.cpp.
//     suite.given({data({3, 4}), indices({3, 2}, 4)});
//     CASE(a.gather(1, b));
//     STEPS(a.scatter_(1, b, 0); return a * 2;);
//   }
#pragma once

#include <torch/torch.h>

namespace oracle {

using torch::Tensor;
using Sizes = std::vector<int64_t>;

// What is done to the operands that are data. Those from kStrided on are f32.
enum Variant : uint16_t {
  kF32 = 1 << 0,
  kF64 = 1 << 1,   // With second derivatives.
  kBf16 = 1 << 2,  // No gradients.
  kI64 = 1 << 3,   // None is zero.
  kBool = 1 << 4,
  kMixed = 1 << 5,      // The first is f32, and the others i64 and f64 in turn.
  kStrided = 1 << 6,    // With dimensions reversed in memory, gaps and an offset. Indices too.
  kExpanded = 1 << 7,   // With a first stride of zero.
  kBroadcast = 1 << 8,  // Operands after the first have a first size of one.
  kEmpty = 1 << 9,      // Every first size that equals a's is zero. Indices too.
  kZeroDim = 1 << 10,
  kNan = 1 << 11,
  kEdges = 1 << 12,  // 0, 1 and -1, so with ties.
  kInf = 1 << 13,    // No gradients.
  kEvery = (1 << 14) - 1,
};

struct Operand {
  enum Kind { kData, kIndices, kMask };

  Kind kind;
  Sizes sizes;
  double low = 0;
  double high = 0;
};

inline Operand data(Sizes sizes, double low = -2, double high = 2) {
  return {Operand::kData, std::move(sizes), low, high};
}
inline Operand positive(Sizes sizes) { return data(std::move(sizes), 0.25, 2); }
inline Operand fractions(Sizes sizes) { return data(std::move(sizes), 0.05, 0.95); }
// In [0, count). Any `count` consecutive ones differ.
inline Operand indices(Sizes sizes, int64_t count) {
  return {Operand::kIndices, std::move(sizes), 0, static_cast<double>(count)};
}
inline Operand mask(Sizes sizes) { return {Operand::kMask, std::move(sizes)}; }

// What a case returns: tensors, numbers and text, alone or in tuples and vectors.
struct Results {
  Results(const Tensor& tensor) : tensors{tensor} {}
  Results(std::vector<Tensor> list) : tensors(std::move(list)) {}
  Results(std::string words) : text(std::move(words)) {}
  Results(const char* words) : text(words) {}
  template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Results(Number number) : numbers{static_cast<double>(number)} {}
  Results(torch::IntArrayRef list) : numbers(list.begin(), list.end()) {}
  Results(std::vector<double> list) : numbers(std::move(list)) {}
  template <typename... Parts>
  Results(const std::tuple<Parts...>& parts) {
    std::apply([&](const auto&... part) { (append(part), ...); }, parts);
  }

  void append(const Results& more);

  std::vector<Tensor> tensors;
  std::vector<double> numbers;
  std::string text;
};

struct Case {
  using Function = Results (*)(Tensor a, Tensor b, Tensor c, Tensor d, Tensor e);

  // It has to read a value. Any other case runs under a SyncGuard.
  Case& reads();
  // Only types and errors are compared.
  Case& random();
  // For a case that another variant would tell nothing new about.
  Case& only(int chosen);
  // A deliberate difference, which docs/libtorch.md lists. It fails if there is none.
  Case& differs(int chosen, const char* reason);
  Case& gradient_differs(int chosen, const char* reason);

  std::string key;  // Its source text and its operands.
  Function function = nullptr;
  std::vector<Operand> operands;
  int variants = kEvery;
  int different = 0;
  int different_in_gradient = 0;
  bool may_read = false;
  bool is_random = false;
};

struct Suite {
  // The operands of the cases that follow.
  void given(std::vector<Operand> list) { operands = std::move(list); }
  Case& add(const char* source, Case::Function function);

  std::vector<Operand> operands;
  std::vector<Case> cases;
};

// Those that the program was linked with, by name.
std::map<std::string, void (*)(Suite&)>& suites();

}  // namespace oracle

#define SUITE(name)                                                                            \
  static void name##_cases(::oracle::Suite& suite);                                            \
  static const bool name##_is_listed = ::oracle::suites().emplace(#name, name##_cases).second; \
  static void name##_cases(::oracle::Suite& suite)

#define ORACLE_ADD(source, ...)                                                                 \
  suite.add(source,                                                                             \
            []([[maybe_unused]] Tensor a, [[maybe_unused]] Tensor b, [[maybe_unused]] Tensor c, \
               [[maybe_unused]] Tensor d, [[maybe_unused]] Tensor e) -> Results { __VA_ARGS__ })
#define CASE(...) ORACLE_ADD(#__VA_ARGS__, return __VA_ARGS__;)
#define STEPS(...) ORACLE_ADD(#__VA_ARGS__, __VA_ARGS__)
