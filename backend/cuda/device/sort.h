// The parameters of sort.cuh. The host and the device both read this file.
#pragma once

constexpr int kSortTile = 1024;

// Lines of elements become sorted lines of keys.
struct Sort {
  const void* input;  // Elements for sort_tiles, and keys for merge_runs.
  void* keys;
  long long lines;
  long long length;
  long long run;  // What is sorted at the end of sort_tiles and at the start of merge_runs.

  // For ByIndex.
  long long position_bits;
  long long size;  // Of the dimension that is indexed.
  void* report;
};
