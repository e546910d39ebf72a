// LibTorch's names for Tarry's types and functions. Its other headers all lead here.
//
//   #include <torch/torch.h>
//   torch::Tensor x = torch::rand({2, 3});  // A tarry::Tensor.
#pragma once

// Programs count on LibTorch to include these.
#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <set>
#include <thread>
#include <unordered_set>

#include <ATen/Dispatch.h>
#include <c10/utilities.h>
#include <tarry/c10d.h>
#include <tarry/tarry.h>

// The release of LibTorch whose behaviour these names follow.
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 13
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.13.0"
// For a program that builds against both.
#define TARRY_LIBTORCH 1

#define TORCH_API
#define TORCH_ARG TARRY_ARG
#define TORCH_MODULE TARRY_MODULE
#define TORCH_MODULE_IMPL TARRY_MODULE_IMPL
#define FORWARD_HAS_DEFAULT_ARGS TARRY_FORWARD_HAS_DEFAULT_ARGS
#define TORCH_CHECK TARRY_CHECK
#define TORCH_INTERNAL_ASSERT TARRY_CHECK
#define AT_ASSERT TARRY_CHECK
#define AT_ASSERTM TARRY_CHECK
#define AT_ERROR(...) throw ::tarry::Error(::c10::str(__VA_ARGS__))
#define TORCH_WARN(...) (std::cerr << ::c10::str("Warning: ", __VA_ARGS__, '\n'))

#define TARRY_CHECK_THAT(a, relation, b) \
  TARRY_CHECK((a)relation(b), "expected " #a " " #relation " " #b ", but got ", a, " and ", b)
#define TORCH_CHECK_EQ(a, b) TARRY_CHECK_THAT(a, ==, b)
#define TORCH_CHECK_NE(a, b) TARRY_CHECK_THAT(a, !=, b)
#define TORCH_CHECK_LT(a, b) TARRY_CHECK_THAT(a, <, b)
#define TORCH_CHECK_LE(a, b) TARRY_CHECK_THAT(a, <=, b)
#define TORCH_CHECK_GT(a, b) TARRY_CHECK_THAT(a, >, b)
#define TORCH_CHECK_GE(a, b) TARRY_CHECK_THAT(a, >=, b)

namespace c10 {
using namespace tarry;
}

namespace at {
using namespace c10;

// A Function's forward has gradients off already.
struct AutoDispatchBelowADInplaceOrView : tarry::NoGradGuard {};
}  // namespace at

namespace torch {
using namespace at;

inline constexpr ScalarType kU8 = kUInt8, kI8 = kInt8, kI16 = kInt16, kI32 = kInt32, kI64 = kInt64;
inline constexpr ScalarType kF16 = kFloat16, kF32 = kFloat32, kF64 = kFloat64;
}  // namespace torch

namespace caffe2 {
using tarry::TypeMeta;
}
