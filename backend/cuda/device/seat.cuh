// One thread's part of a Split.
#pragma once

#include "numbers.cuh"
#include "split.h"

struct Seat {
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
    lanes = 1 << split.lane_bits;
    spacing = 1 << split.spacing_bits;
    lane = thread >> split.spacing_bits & (lanes - 1);
    const int place = (thread >> split.lane_bits & -spacing) | (thread & (spacing - 1));
    line = (i64(blockIdx.x) * (kSplitBlock >> split.lane_bits) + place) * width;
    is_taken = line < split.lines;
    const i64 column = split.inner == 1 ? 0 : u64(line) % u64(split.inner);
    origin = (line - column) * split.length + column;
    begin = blockIdx.y * split.piece_length;
    end = min(begin + split.piece_length, split.length);
  }

  // In an array of [lines, pieces].
  __device__ i64 piece(int own_line = 0) const {
    return (line + own_line) * gridDim.y + blockIdx.y;
  }
};
