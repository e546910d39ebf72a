// The tags that choose among an option's alternatives. Each has a type of its own, so an option
// that is a std::variant of some of them refuses the others when it is compiled.
//
//   nn::MSELossOptions options(tarry::kSum);
//   bool sums = std::holds_alternative<tarry::enumtype::kSum>(options.reduction());
#pragma once

#include <string>
#include <variant>

namespace tarry {

#define TARRY_TAG(name)                         \
  namespace enumtype {                          \
  struct name {                                 \
    static constexpr const char* kName = #name; \
  };                                            \
  }                                             \
  inline constexpr enumtype::name name{};

// clang-format off
// Reductions.
TARRY_TAG(kNone) TARRY_TAG(kMean) TARRY_TAG(kSum) TARRY_TAG(kBatchMean) TARRY_TAG(kMax)
// Padding.
TARRY_TAG(kZeros) TARRY_TAG(kConstant) TARRY_TAG(kReflect) TARRY_TAG(kReplicate)
TARRY_TAG(kCircular) TARRY_TAG(kBorder) TARRY_TAG(kReflection) TARRY_TAG(kSame) TARRY_TAG(kValid)
// Interpolation.
TARRY_TAG(kNearest) TARRY_TAG(kNearestExact) TARRY_TAG(kLinear) TARRY_TAG(kBilinear)
TARRY_TAG(kBicubic) TARRY_TAG(kTrilinear) TARRY_TAG(kArea)
// Layers and activations.
TARRY_TAG(kConv1D) TARRY_TAG(kConv2D) TARRY_TAG(kConv3D) TARRY_TAG(kConvTranspose1D)
TARRY_TAG(kConvTranspose2D) TARRY_TAG(kConvTranspose3D) TARRY_TAG(kSigmoid) TARRY_TAG(kTanh)
TARRY_TAG(kReLU) TARRY_TAG(kLeakyReLU) TARRY_TAG(kGELU) TARRY_TAG(kSiLU) TARRY_TAG(kMish)
TARRY_TAG(kRNN_TANH) TARRY_TAG(kRNN_RELU) TARRY_TAG(kLSTM) TARRY_TAG(kGRU)
// Initialisation.
TARRY_TAG(kFanIn) TARRY_TAG(kFanOut)
// clang-format on

#undef TARRY_TAG

        namespace enumtype {

  // As "kMean".
  template <typename... Tags>
  std::string get_enum_name(const std::variant<Tags...>& choice) {
    constexpr const char* kNames[] = {Tags::kName...};
    return kNames[choice.index()];
  }

}  // namespace enumtype
}  // namespace tarry
