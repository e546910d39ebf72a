// Reductions of the packs that a Body's run() returns. The Split and the Body's kWidth alone settle
// the order in which terms combine: loading them one by one, or computing them, changes nothing.
#pragma once

#include "arithmetic.cuh"
#include "seat.cuh"

// ---- Reducers. Terms become States, which combine until one is left to become the Result.

template <typename T>
__device__ inline Wide<T> highest() {
  if constexpr (kIsReal<T>) {
    return infinity();
  } else {
    return T(~0ULL >> (65 - 8 * sizeof(T) - (sizeof(T) == 1)));
  }
}

template <typename T>
__device__ inline Wide<T> lowest() {
  if constexpr (kIsReal<T>) {
    return -infinity();
  } else {
    return sizeof(T) == 1 ? 0 : -i64(highest<T>()) - 1;
  }
}

template <typename T>
struct Fold {
  using State = Wide<T>;
  using Result = T;

  template <typename Term>
  __device__ static State start(Term term, i64) {
    return widen(term);
  }
  __device__ static T finish(State state) { return narrow<T>(state); }
};

template <typename T>
struct Sum : Fold<T> {
  __device__ static Wide<T> identity() { return 0; }
  __device__ static Wide<T> combine(Wide<T> a, Wide<T> b) { return lift(a) + lift(b); }
};

template <typename T>
struct Product : Fold<T> {
  __device__ static Wide<T> identity() { return 1; }
  __device__ static Wide<T> combine(Wide<T> a, Wide<T> b) { return lift(a) * lift(b); }
};

template <typename T>
struct Max : Fold<T> {
  __device__ static Wide<T> identity() { return lowest<T>(); }
  __device__ static Wide<T> combine(Wide<T> a, Wide<T> b) { return maximum(a, b); }
};

template <typename T>
struct Min : Fold<T> {
  __device__ static Wide<T> identity() { return highest<T>(); }
  __device__ static Wide<T> combine(Wide<T> a, Wide<T> b) { return minimum(a, b); }
};

// The first position of the value that Extremum keeps.
template <typename Extremum>
struct Position {
  struct State {
    typename Extremum::State value;
    i64 position;
  };
  using Result = i64;

  __device__ static State identity() { return {Extremum::identity(), highest<i64>()}; }
  __device__ static State start(typename Extremum::Result term, i64 at) {
    return {widen(term), at};
  }
  __device__ static State start(State partial, i64) { return partial; }
  __device__ static State combine(State a, State b) {
    const auto best = Extremum::combine(a.value, b.value);
    const bool has_a = a.value == best || a.value != a.value;
    const bool has_b = b.value == best || b.value != b.value;
    return {best, has_a && (!has_b || a.position < b.position) ? a.position : b.position};
  }
  __device__ static i64 finish(State state) { return state.position; }
};

template <typename T>
using ArgMax = Position<Max<T>>;
template <typename T>
using ArgMin = Position<Min<T>>;

// ---- Kernels

// The Body of a second stage.
template <typename Reducer>
struct Partials {
  const typename Reducer::State* states;

  static constexpr int kWidth = 1;

  template <int>
  __device__ Pack<typename Reducer::State, 1> run(i64 at) const {
    return {{states[at]}};
  }
};

template <typename Reducer, typename Body>
struct Reduction {
  using State = typename Reducer::State;
  static constexpr int kWidth = Body::kWidth;

  Split split;
  void* output;  // The Results, or with more than one piece the States of [lines, pieces].
  i64 is_packed;
  Body body;

  // For lines whose elements are neighbours. A lane takes kWidth of them at a time.
  __device__ void rows() const {
    const Seat seat(split, 1);
    const i64 end = seat.is_taken ? seat.end : 0;
    const int stride = seat.lanes * kWidth;
    State total[1] = {Reducer::identity()};
    i64 at = seat.begin + seat.lane * kWidth;
    const int packs = is_packed ? seat.turns(u64(seat.end - seat.begin) / kWidth) : 0;
#pragma unroll 2
    for (int turn = 0; turn < packs; ++turn, at += stride) {
      total[0] = Reducer::combine(total[0], extend<kWidth>(Reducer::identity(), seat, at));
    }
    for (; at < end; at += stride) {
      State part = Reducer::identity();
#pragma unroll 1
      for (i64 i = at; i < min(at + kWidth, end); ++i) part = extend<1>(part, seat, i);
      total[0] = Reducer::combine(total[0], part);
    }
    conclude(total, seat);
  }

  // For lines that lie side by side.
  __device__ void columns() const { is_packed ? columns_of<kWidth>() : columns_of<1>(); }

  template <int kCount>
  __device__ State extend(State state, const Seat& seat, i64 at) const {
    const auto terms = body.template run<kCount>(seat.origin + at);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      state = Reducer::combine(state, Reducer::start(terms.elements[i], at + i));
    }
    return state;
  }

  template <int kCount>
  __device__ void columns_of() const {
    const Seat seat(split, kCount);
    const int turns = seat.turns(seat.end - seat.begin);
    State totals[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) totals[i] = Reducer::identity();
#pragma unroll(kCount == 1 ? 4 : 2)
    for (int turn = 0; turn < turns; ++turn) {
      const i64 at = seat.begin + seat.lane + i64(turn) * seat.lanes;
      const auto terms = body.template run<kCount>(seat.origin + at * split.inner);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        totals[i] = Reducer::combine(totals[i], Reducer::start(terms.elements[i], at));
      }
    }
    conclude(totals, seat);
  }

  // Combines the lanes as a tree, and stores what the first is left with.
  template <int kCount>
  __device__ void conclude(State (&totals)[kCount], const Seat& seat) const {
    __shared__ State passed[kCount][kSplitBlock];
#pragma unroll 1
    for (int half = seat.lanes / 2; half > 0; half /= 2) {
      if (seat.lane >= half && seat.lane < 2 * half) {
#pragma unroll
        for (int i = 0; i < kCount; ++i) passed[i][threadIdx.x] = totals[i];
      }
      __syncthreads();
      if (seat.lane >= half) continue;
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        totals[i] = Reducer::combine(totals[i], passed[i][threadIdx.x + half * seat.spacing]);
      }
    }
    if (seat.lane != 0 || !seat.is_taken) return;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (gridDim.y > 1) {
        static_cast<State*>(output)[seat.piece(i)] = totals[i];
      } else {
        static_cast<typename Reducer::Result*>(output)[seat.line + i] = Reducer::finish(totals[i]);
      }
    }
  }
};
