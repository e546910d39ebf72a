// One thread's part of a Split.
#pragma once

#include "numbers.cuh"
#include "split.h"

struct Seat {
  int lane_bits;
  int lanes;
  int spacing;
  int lane;
  i64 line;       // The first of the thread's own.
  bool is_taken;  // If not, the thread only keeps the others company at barriers.
  i64 origin;     // The element at which the line starts.
  i64 begin;      // The piece, as positions along the line.
  i64 end;

  // Each thread has `width` neighbouring lines.
  __device__ Seat(const Split& split, int width) {
    const int thread = threadIdx.x;
    lane_bits = split.lane_bits;
    lanes = 1 << lane_bits;
    spacing = 1 << split.spacing_bits;
    lane = thread >> split.spacing_bits & (lanes - 1);
    const int place = (thread >> lane_bits & -spacing) | (thread & (spacing - 1));
    line = (i64(blockIdx.x) * (kSplitBlock >> lane_bits) + place) * width;
    is_taken = line < split.lines;
    const i64 column = split.inner == 1 ? 0 : u64(line) % u64(split.inner);
    origin = (line - column) * split.length + column;
    begin = blockIdx.y * split.piece_length;
    end = min(begin + split.piece_length, split.length);
  }

  // How many times the lane comes to one of the piece's `steps`. A loop with a count can be
  // unrolled so that its loads overlap.
  __device__ int turns(i64 steps) const {
    return is_taken ? (steps - lane + lanes - 1) >> lane_bits : 0;
  }

  // In an array of [lines, pieces].
  __device__ i64 piece(int own_line = 0) const {
    return (line + own_line) * gridDim.y + blockIdx.y;
  }
};
