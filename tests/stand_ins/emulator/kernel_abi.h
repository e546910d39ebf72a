// What device code that was compiled for the host shares with the emulator. The compile of every
// program includes this file, so it includes nothing.
#pragma once

extern "C" {

struct StandInIndex {
  unsigned x, y, z;
};

// Where the running thread is.
struct StandInPlace {
  StandInIndex thread, block, block_size, grid_size;
};

// What the real NVRTC says of an entry point.
struct StandInEntry {
  const char* name;
  unsigned parameter_bytes;
  unsigned max_threads;  // From __launch_bounds__, or 0.
};

// Each program has one, named stand_in_program.
struct StandInProgram {
  int architecture;
  const StandInEntry* entries;  // Up to one with no name.
};

// Waits for the whole block, and gives the number of threads whose `vote` was set.
unsigned stand_in_sync_block(int line, bool vote);

// These wait for the lanes in `mask`, and give lane `source`'s value, or one bit for each vote.
unsigned long long stand_in_shuffle(unsigned mask, unsigned long long value, unsigned source);
unsigned stand_in_ballot(unsigned mask, bool vote);

// Announces an atomic read and write.
void stand_in_atomic(const void* address, unsigned bytes);

float stand_in_f16_to_float(unsigned short bits);
unsigned short stand_in_float_to_f16(float value);
unsigned short stand_in_float_to_bf16(float value);
}
