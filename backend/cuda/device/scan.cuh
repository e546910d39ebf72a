// Running sums along the lines of a Split. With more than one piece it runs twice: for the pieces'
// totals and, once those have been scanned in turn, for the result.
#pragma once

#include "arithmetic.cuh"
#include "seat.cuh"

// Total is f64 or i64, as on the CPU: a running f32 sum would stop growing at 2^24 times its terms.
template <typename T, typename Total>
struct Scan {
  Split split;
  const T* x;
  T* y;           // Null to write `totals` instead.
  Total* totals;  // [lines, pieces]

  __device__ static Total add(Total a, Total b) { return lift(a) + lift(b); }

  __device__ void run() const {
    const Seat seat(split, 1);
    const i64 end = seat.is_taken ? seat.end : 0;
    Total carry = y != nullptr && blockIdx.y > 0 && seat.is_taken ? totals[seat.piece() - 1] : 0;
    for (i64 tile = seat.begin; tile < seat.end; tile += seat.lanes * kScanRun) {
      const i64 at = tile + seat.lane * kScanRun;
      const i64 first = seat.origin + at * split.inner;
      Total sums[kScanRun];
#pragma unroll
      for (int i = 0; i < kScanRun; ++i) {
        const Total term = at + i < end ? convert<Total>(x[first + i * split.inner]) : 0;
        sums[i] = i == 0 ? term : add(sums[i - 1], term);
      }
      const Total before = pass_along(sums[kScanRun - 1], carry, seat);
#pragma unroll
      for (int i = 0; i < kScanRun; ++i) {
        if (y == nullptr || at + i >= end) break;
        y[first + i * split.inner] = convert<T>(add(before, sums[i]));
      }
    }
    if (y == nullptr && seat.is_taken && seat.lane == 0) totals[seat.piece()] = carry;
  }

  // Returns the carry plus the earlier lanes' sums, and adds those of all lanes to the carry.
  __device__ static Total pass_along(Total sum, Total& carry, const Seat& seat) {
    __shared__ Total rounds[2][kSplitBlock];
    const int thread = threadIdx.x;
    int round = 0;
    __syncthreads();
    for (int gap = 1;; gap *= 2, round ^= 1) {
      rounds[round][thread] = sum;
      __syncthreads();
      if (gap == seat.lanes) break;
      if (seat.lane >= gap) sum = add(rounds[round][thread - gap * seat.spacing], sum);
    }
    const Total before = seat.lane == 0 ? carry : add(carry, rounds[round][thread - seat.spacing]);
    carry = add(carry, rounds[round][thread + (seat.lanes - 1 - seat.lane) * seat.spacing]);
    return before;
  }
};
