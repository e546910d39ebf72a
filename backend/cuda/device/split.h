// How the work along one axis of a dense [outer, length, inner] array is shared out. The host and
// the device both read this file.
#pragma once

constexpr int kSplitBlock = 256;
constexpr int kScanRun = 4;  // The neighbours along the axis that a lane of a scan takes at once.

// A line is the elements that differ only along the axis. It is cut into pieces, one for each
// blockIdx.y, and several threads of a block, its lanes, take turns along a piece.
struct Split {
  long long lines;
  long long length;
  long long inner;
  long long piece_length;
  int lane_bits;     // A line has 2^lane_bits lanes,
  int spacing_bits;  // whose threads are 2^spacing_bits apart.
};
