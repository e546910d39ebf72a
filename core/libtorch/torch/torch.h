// LibTorch's names for Tarry's types and functions. Its other headers all lead here.
//
//   #include <torch/torch.h>
//   torch::Tensor x = torch::rand({2, 3});  // A tarry::Tensor.
#pragma once

// Programs count on LibTorch to include these.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cassert>
#include <chrono>
#include <climits>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <queue>
#include <random>
#include <set>
#include <stack>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include <ATen/Context.h>
#include <ATen/Dispatch.h>
#include <c10/Dict.h>
#include <c10/checks.h>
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

namespace c10 {
using namespace tarry;
}

namespace at {
using namespace c10;

// A Function's forward has gradients off already.
struct AutoDispatchBelowADInplaceOrView : tarry::NoGradGuard {};
struct AutoDispatchBelowAutograd : tarry::NoGradGuard {};

using IntList = IntArrayRef;
}  // namespace at

namespace torch {
using namespace at;

inline constexpr ScalarType kU8 = kUInt8, kI8 = kInt8, kI16 = kInt16, kI32 = kInt32, kI64 = kInt64;
inline constexpr ScalarType kF16 = kFloat16, kF32 = kFloat32, kF64 = kFloat64;

namespace jit {
using tarry::IValue;
}

namespace utils {
using tarry::flatten_dense_tensors;
using tarry::unflatten_dense_tensors;
}  // namespace utils
}  // namespace torch

namespace caffe2 {
using tarry::TypeMeta;
}
