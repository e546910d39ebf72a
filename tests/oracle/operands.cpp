#include "tests/oracle/operands.h"

namespace oracle {
namespace {

int64_t count_of(torch::IntArrayRef sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

std::vector<double> spread(int64_t count, int64_t seed, double low, double high) {
  std::vector<double> values;
  for (int64_t i = 1; i <= count; ++i) {
    const double place = std::fmod(0.6180339887 * i + 0.2718 * seed * i + 0.377 * seed, 1);
    values.push_back(std::round((low + (high - low) * place) * 64) / 64);
  }
  return values;
}

Tensor from_values(const std::vector<double>& values, torch::IntArrayRef sizes) {
  return torch::tensor(values, torch::kFloat64).view(sizes);
}

std::vector<double> data_values(const Operand& operand, int64_t count, size_t at, Variant variant) {
  std::vector<double> values = spread(count, at, operand.low, operand.high);
  const auto set = [&](size_t position, double value) {
    if (!values.empty()) values[position % values.size()] = value;
  };
  if (variant == kNan) set(1 + 3 * at, NAN);
  if (variant == kInf) {
    set(1, HUGE_VAL);
    set(3 + at, -HUGE_VAL);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    double& value = values[i];
    if (variant == kEdges) value = std::array{0, 1, -1, 0, 1, 1}[(i + at * (i / 2)) % 6];
    if (variant == kBool) value = static_cast<double>(value > (operand.low + operand.high) / 2);
    if (variant == kI64 || (variant == kMixed && at % 2 == 1)) {
      value = std::copysign(std::floor(std::abs(value) * 2) + 1, value);
    }
  }
  return values;
}

std::vector<double> fixed_values(const Operand& operand, int64_t count, size_t at) {
  std::vector<double> values = spread(count, at, -1, 1);
  const auto limit = static_cast<int64_t>(operand.high);
  int64_t step = 2;
  while (operand.kind == Operand::kIndices && std::gcd(step, limit) != 1) ++step;
  for (int64_t i = 0; i < count; ++i) {
    values[i] = operand.kind == Operand::kMask ? values[i] > 0 : (i * step + at) % limit;
  }
  return values;
}

torch::ScalarType dtype_for(const Operand& operand, size_t at, Variant variant) {
  if (operand.kind == Operand::kIndices) return torch::kInt64;
  if (operand.kind == Operand::kMask) return torch::kBool;
  switch (variant) {
    case kF64: return torch::kFloat64;
    case kBf16: return torch::kBFloat16;
    case kI64: return torch::kInt64;
    case kBool: return torch::kBool;
    case kMixed: return at == 0 ? torch::kFloat32 : at % 2 == 1 ? torch::kInt64 : torch::kFloat64;
    default: return torch::kFloat32;
  }
}

Sizes sizes_for(const Case& test, size_t at, Variant variant) {
  const Operand& operand = test.operands[at];
  const Sizes& first = test.operands[0].sizes;
  Sizes sizes = operand.sizes;
  if (sizes.empty()) return sizes;
  if (variant == kEmpty && !first.empty() && sizes[0] == first[0]) sizes[0] = 0;
  if (variant == kBroadcast && at > 0) sizes[0] = 1;
  if (variant == kZeroDim) sizes.clear();
  if (variant == kExpanded && operand.kind == Operand::kData) sizes[0] = 1;
  return sizes;
}

Tensor strided_copy(const Tensor& values) {
  Sizes sizes = values.sizes().vec();
  std::reverse(sizes.begin(), sizes.end());
  sizes.push_back(2);
  Sizes order(values.dim());
  std::iota(order.rbegin(), order.rend(), 0);
  return values.new_zeros(sizes).select(-1, 1).permute(order).copy_(values);
}

}  // namespace

const char* name_of(Variant variant) {
  constexpr std::array kNames = {"f32",   "f64",     "bf16",     "i64",       "bool",
                                 "mixed", "strided", "expanded", "broadcast", "empty",
                                 "0-dim", "nan",     "edges",    "inf"};
  return kNames.at(__builtin_ctz(variant));
}

std::vector<Variant> variants_of(const Case& test) {
  const auto is_data = [](const Operand& operand) { return operand.kind == Operand::kData; };
  const auto data_count = std::count_if(test.operands.begin(), test.operands.end(), is_data);
  int wanted = test.variants;
  if (test.operands.empty()) wanted &= kF32;
  if (data_count == 0) wanted &= kF32 | kStrided | kBroadcast | kEmpty | kZeroDim;
  if (data_count < 2) wanted &= ~kMixed;
  if (test.operands.size() < 2) wanted &= ~kBroadcast;

  std::vector<Variant> variants;
  for (int bit = 1; bit <= wanted; bit <<= 1) {
    if ((wanted & bit) != 0) variants.push_back(static_cast<Variant>(bit));
  }
  return variants;
}

Inputs inputs_for(const Case& test, Variant variant, const Conversion& place) {
  Inputs inputs;
  for (size_t at = 0; at < test.operands.size(); ++at) {
    const Operand& operand = test.operands[at];
    const Sizes sizes = sizes_for(test, at, variant);
    const bool is_data = operand.kind == Operand::kData;
    const std::vector<double> values = is_data ? data_values(operand, count_of(sizes), at, variant)
                                               : fixed_values(operand, count_of(sizes), at);
    const Tensor leaf =
        place(from_values(values, sizes).to(dtype_for(operand, at, variant)).clone());
    if (leaf.is_floating_point() && variant != kBf16 && variant != kInf) {
      inputs.leaves.push_back(leaf.requires_grad_());
    }
    Tensor& tensor = inputs.operands.emplace_back(leaf.clone());
    if (variant == kStrided) tensor = strided_copy(leaf);
    if (variant == kExpanded) tensor = tensor.expand(operand.sizes);
  }
  return inputs;
}

Tensor pattern(torch::IntArrayRef sizes, int64_t seed, double low, double high) {
  return from_values(spread(count_of(sizes), seed, low, high), sizes);
}

}  // namespace oracle
