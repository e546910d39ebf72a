// What the kernel of a user's op is given. See tarry/user_op.h.
//
//   void twice(const tarry::KernelCall& call) {
//     const float* x = call.inputs[0].data<float>();
//     for (int64_t i = 0; i < call.inputs[0].numel(); ++i) call.outputs[0].data<float>()[i] = 2 *
//     x[i];
//   }
#pragma once

#include <functional>

#include <tarry/array_ref.h>
#include <tarry/scalar.h>

namespace tarry {

// Elements in row-major order, in the device's memory. They are valid only during the call.
template <typename Void>
struct KernelArray {
  template <typename T>
  auto* data() const {
    const auto is_t = [](auto zero) { return std::is_same_v<decltype(zero), T>; };
    if (!visit_scalar_type(dtype, is_t))
      throw Error("it asked for another dtype than the tensor's");
    return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(address);
  }

  int64_t numel() const {
    int64_t count = 1;
    for (const int64_t size : sizes) count *= size;
    return count;
  }

  Void* address;
  ScalarType dtype;
  IntArrayRef sizes;
};

struct KernelCall {
  ArrayRef<KernelArray<const void>> inputs;  // The tensor arguments, with lists spelled out.
  ArrayRef<Scalar> numbers;                  // The other arguments.
  ArrayRef<KernelArray<void>> outputs;       // Uninitialised.
  void* stream = nullptr;                    // On a GPU, the cudaStream_t to launch on.
};

using KernelFunction = std::function<void(const KernelCall&)>;

}  // namespace tarry
