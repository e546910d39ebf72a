// The rules that mix dtypes, the narrow integers, and the macros that dispatch on a dtype.
#include "tests/oracle/suite.h"

namespace oracle {
namespace {

std::string every_promotion() {
  const torch::Dtype dtypes[] = {torch::kBool, torch::kU8,  torch::kI8,  torch::kI16,
                                 torch::kI32,  torch::kI64, torch::kF16, torch::kBFloat16,
                                 torch::kF32,  torch::kF64};
  std::string text;
  for (const torch::Dtype row : dtypes) {
    const Tensor x = torch::ones({1}, row);
    text += c10::str(x.dtype(), ' ', (x * 2).scalar_type(), ' ', (x * 0.5).scalar_type(), ':');
    for (const torch::Dtype column : dtypes) {
      text += c10::str(' ', (x * torch::ones({1}, column)).scalar_type(), '/',
                       (x * torch::ones({}, column)).scalar_type());
    }
  }
  return text;
}

double last_element(const Tensor& x) {
  return AT_DISPATCH_ALL_TYPES_AND(torch::kBFloat16, x.scalar_type(), "last_element", [&] {
    return static_cast<double>(x.data_ptr<scalar_t>()[x.numel() - 1]);
  });
}

}  // namespace

SUITE(dtypes) {
  CASE(every_promotion());
  CASE(torch::full({1}, 128, torch::kInt8));
  CASE(torch::full({1}, -32768, torch::kInt16));
  CASE(torch::full({1}, 32768, torch::kInt16));
  CASE(c10::str(torch::ones({2}, torch::kChar).cpu(), torch::ones({2}, torch::kShort).cpu()))
      .reads();

  suite.given({data({2, 3}), data({2, 3})});
  CASE(a.to(torch::kInt8) * 100 + b.to(torch::kUInt8)).only(kI64);
  CASE((a.to(torch::kInt16) * 30000).abs() - b.to(torch::kInt8)).only(kI64);
  CASE(a.to(torch::kInt8).mm(b.to(torch::kInt8).t() * 50)).only(kI64);
  CASE(a.to(torch::kInt16).max(1)).only(kI64);
  CASE(a.to(torch::kInt8).sum() + a.to(torch::kInt16).cumsum(1)).only(kI64);
  CASE(last_element(a.cpu())).reads().only(kF32 | kF64 | kBf16 | kI64 | kBool);
}

}  // namespace oracle
