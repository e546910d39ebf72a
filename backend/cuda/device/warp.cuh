// Reductions across threads. They combine in a fixed order, and every thread gets the result.
#pragma once

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

struct Sum {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

// Of reals. A NaN loses.
struct Larger {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return fmax(a, b);
  }
};

// Within each aligned group of kLanes lanes. The whole warp must call it, and `combine` commute.
template <int kLanes = kWarp, typename T, typename Combine>
__device__ inline T reduce_lanes(T value, Combine combine) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, T(__shfl_xor_sync(kWholeWarp, value, distance)));
  }
  return value;
}

// Along threadIdx.x. That is either one warp, or several that make up the whole block.
template <typename T, typename Combine>
__device__ inline T reduce_along_x(T value, Combine combine) {
  __shared__ T of_warps[kWarp];
  value = reduce_lanes(value, combine);
  if (blockDim.x == kWarp) return value;
  if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = of_warps[0];
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = combine(value, of_warps[warp]);
  __syncthreads();
  return value;
}
