// NCCL's arithmetic: every step is rounded, or wrapped, to the element type.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "tests/stand_ins/nccl/call.h"

namespace tarry::stand_in::nccl {
namespace {

template <typename T>
T combine(ncclRedOp_t op, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (op == ncclMin) return std::min(a, b);
    if (op == ncclMax) return std::max(a, b);
    return T(op == ncclProd ? uint64_t(a) * uint64_t(b) : uint64_t(a) + uint64_t(b));
  } else {
    using Wide = std::conditional_t<sizeof(T) == 2, float, T>;
    // Like the GPU's instructions, these pass over a NaN.
    if (op == ncclMin) return T(std::fmin(Wide(a), Wide(b)));
    if (op == ncclMax) return T(std::fmax(Wide(a), Wide(b)));
    return T(op == ncclProd ? Wide(a) * Wide(b) : Wide(a) + Wide(b));
  }
}

template <typename T>
void reduce_as(const Signature& signature, const std::vector<std::string>& inputs, void* output) {
  const bool averages = signature.op == ncclAvg;
  const T share = T(1.0 / inputs.size());
  for (size_t i = 0; i < signature.count; ++i) {
    const auto load = [&](const std::string& input) {
      T value;
      std::memcpy(static_cast<void*>(&value), input.data() + i * sizeof(T), sizeof(T));
      return averages && !std::is_integral_v<T> ? combine(ncclProd, value, share) : value;
    };
    T result = load(inputs[0]);
    for (size_t rank = 1; rank < inputs.size(); ++rank) {
      result = combine(signature.op, result, load(inputs[rank]));
    }
    if constexpr (std::is_integral_v<T>) result /= T(averages ? inputs.size() : 1);
    static_cast<T*>(output)[i] = result;
  }
}

}  // namespace

void reduce(const Signature& signature, const std::vector<std::string>& inputs, void* output) {
  static constexpr decltype(&reduce) kByType[] = {
      reduce_as<int8_t>,  reduce_as<uint8_t>,      reduce_as<int32_t>, reduce_as<uint32_t>,
      reduce_as<int64_t>, reduce_as<uint64_t>,     reduce_as<__half>,  reduce_as<float>,
      reduce_as<double>,  reduce_as<__nv_bfloat16>};
  kByType[signature.type](signature, inputs, output);
}

}  // namespace tarry::stand_in::nccl
