// Turns pointwise instructions into a struct of device code, whose members are their operands:
//
//   struct Body {
//     const f32* x0;
//     f32* y0;
//     alignas(8) f32 s0;
//
//     static constexpr int kWidth = 4;
//
//     template <int kCount>
//     __device__ auto run(i64 at) const {
//       const auto in0 = load<kCount>(x0 + at);
//       Pack<f32, kCount> out0;
//       for (int i = 0; i < kCount; ++i) {
//         const f32 r2 = convert<f32>(lift(in0.elements[i]) * lift(s0));
//         out0.elements[i] = r2;
//       }
//       store(y0 + at, out0);
//     }
//   };
//
// All loads come before any store, so a result may overwrite an operand.
#pragma once

#include "backend/cuda/kernels/layout.h"

namespace tarry::backend::cuda {

class Body {
 public:
  // The arrays all have one shape. Without `results`, run() returns the pack of the one register
  // that the instructions yield, which may be an operand.
  Body(const ir::Fusion& fusion, const std::vector<Array>& operands,
       const std::vector<Array>& results, int width);

  std::string take_source() { return std::move(source_); }
  int width() const { return width_; }
  bool is_strided() const { return layout_.has_value(); }
  size_t member_words() const;

  // Whether run<kWidth> is allowed at every multiple of the width.
  bool can_pack(const Launch& launch) const;
  void add_members(const Launch& launch, Words& words) const;

  using Ranges = SmallVector<AddressRange, 16>;
  // What is both read and written counts only as written.
  void list_ranges(const Launch& launch, Ranges& reads, Ranges& writes) const;

 private:
  class Writer;

  enum class Access : uint8_t { kDense, kUniform, kStrided };

  struct Tensor {
    Array array;
    Access access;
    bool is_result;
    int64_t bytes;  // From its first element to the end of its last.
  };

  // A scalar operand appears once for each dtype that it is used as.
  struct Number {
    int32_t scalar;
    ScalarType dtype;

    bool operator==(const Number&) const = default;
  };

  void add_tensor(const Array& array, bool is_result);

  int width_;
  std::vector<Tensor> tensors_;  // Operands first.
  std::vector<Number> numbers_;
  std::optional<Layout> layout_;  // Of the strided tensors.
  std::string source_;
};

}  // namespace tarry::backend::cuda
