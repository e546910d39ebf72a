// A fiber calls the kernel for one thread after another until a thread has to wait. Only then is
// another fiber started, so a kernel with no barrier and no shuffle needs just one.
#include "tests/stand_ins/emulator/grid.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <utility>

#include "tests/stand_ins/emulator/fiber.h"
#include "tests/stand_ins/emulator/hooks.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/memory.h"
#include "tests/stand_ins/emulator/shared_memory.h"
#include "tests/stand_ins/emulator/streams.h"

// Kernels read it as threadIdx and the rest.
StandInPlace stand_in_place;

namespace tarry::stand_in {
namespace {

// The odd cache lines keep the tops of the stacks out of each other's cache sets.
constexpr size_t kStackBytes = (256 << 10) + 5 * 64;
constexpr size_t kParameterRoom = 32 << 10;
constexpr size_t kLocalBytes = kParameterRoom + kMaxBlockThreads * kStackBytes;

// The parameters, and then the stacks.
char* local_memory() {
  static char* const kMemory = reserve_lazily(kLocalBytes);
  return kMemory;
}

uint64_t volume(StandInIndex size) { return uint64_t{size.x} * size.y * size.z; }

StandInIndex unflatten(uint64_t index, StandInIndex size) {
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
          static_cast<unsigned>(index / size.x / size.y)};
}

std::string describe(StandInIndex index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " +
         std::to_string(index.z) + ")";
}

template <class Visit>
void for_each_lane(unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

// In place of a source lane: every lane gets the votes of all.
constexpr unsigned kBallot = ~0U;

struct Thread {
  StandInIndex index;
  Fiber fiber;
  // Its part in the warp's next exchange.
  unsigned mask;
  unsigned source;
  uint64_t offered;
  uint64_t received;
};

struct Warp {
  unsigned lanes = 0;
  unsigned waiting = 0;
};

class Grid {
 public:
  explicit Grid(const Launch& launch)
      : launch_(launch),
        random_(launch.seed),
        threads_(volume(launch.block_size)),
        warps_((threads_.size() + kWarpSize - 1) / kWarpSize),
        shared_(launch.shared_memory) {
    for (unsigned id = 0; id < threads_.size(); ++id) {
      threads_[id].index = unflatten(id, launch.block_size);
      warps_[id / kWarpSize].lanes |= 1U << id % kWarpSize;
    }
  }

  const std::string& name() const { return launch_.name; }

  void run() {
    std::ranges::copy(launch_.parameters, local_);
    stand_in_place = {.thread = {},
                      .block = {},
                      .block_size = launch_.block_size,
                      .grid_size = launch_.grid_size};
    watch_accesses(
        {.local = {local_, kLocalBytes}, .constants = launch_.constants, .shared = &shared_});

    // A stride with no factor in common with the count visits every block once.
    const uint64_t blocks = volume(launch_.grid_size);
    uint64_t stride = random_() % blocks;
    while (std::gcd(stride, blocks) != 1) ++stride;
    uint64_t block = random_() % blocks;
    for (uint64_t done = 0; done < blocks; ++done, block = (block + stride) % blocks) {
      stand_in_place.block = unflatten(block, launch_.grid_size);
      run_block();
    }
  }

  unsigned sync_block(int line, bool vote) {
    if (!at_barrier_.empty() && line != barrier_line_) {
      kernel_breach("is at the barrier on line " + std::to_string(line) +
                    " while others are at the one on line " + std::to_string(barrier_line_));
    }
    barrier_line_ = line;
    votes_ += vote;
    if (at_barrier_.size() + 1 < threads_.size()) {
      at_barrier_.push_back(current_);
      switch_away(&threads_[current_].fiber);
    } else {
      tally_ = std::exchange(votes_, 0);
      ready_.swap(at_barrier_);
      shared_.sync_block();
    }
    return tally_;
  }

  uint64_t exchange(unsigned mask, uint64_t value, unsigned source) {
    Thread& self = threads_[current_];
    Warp& warp = warps_[current_ / kWarpSize];
    const unsigned own_lane = 1U << current_ % kWarpSize;
    if ((mask & own_lane) == 0) kernel_breach("is missing from the mask that it gives its warp");
    self.mask = mask;
    self.source = source;
    self.offered = value;
    warp.waiting |= own_lane;

    const unsigned lanes = mask & warp.lanes;
    if ((warp.waiting & lanes) == lanes && try_exchange(lanes)) {
      warp.waiting &= ~lanes;
    } else {
      switch_away(&self.fiber);
    }
    return self.received;
  }

  [[noreturn]] void run_threads() {
    while (!unstarted_.empty()) {
      select_last_of(unstarted_);
      launch_.kernel(local_);
      ++returned_;
    }
    Fiber finished = nullptr;
    switch_away(&finished);
    __builtin_unreachable();
  }

 private:
  void run_block() {
    // Warps start in random order, and each one's lanes together, so that few wait at a time.
    const unsigned lane_order = random_() % kWarpSize;
    const size_t first_warp = random_() % warps_.size();
    const size_t step = random_() % 2 == 0 ? 1 : warps_.size() - 1;
    for (size_t i = 0; i < warps_.size(); ++i) {
      const unsigned first = (first_warp + i * step) % warps_.size() * kWarpSize;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const unsigned id = first + (lane ^ lane_order);
        if (id < threads_.size()) unstarted_.push_back(id);
      }
    }
    fibers_ = 0;
    returned_ = 0;
    shared_.start_block();
    switch_away(&caller_);
  }

  void select_last_of(std::vector<unsigned>& ids) {
    current_ = ids.back();
    ids.pop_back();
    stand_in_place.thread = threads_[current_].index;
    shared_.set_thread(current_);
  }

  void switch_away(Fiber* from) {
    Fiber to = caller_;
    if (!ready_.empty()) {
      select_last_of(ready_);
      to = threads_[current_].fiber;
    } else if (!unstarted_.empty()) {
      to = make_fiber(local_ + kParameterRoom + ++fibers_ * kStackBytes, fiber_main);
    } else if (returned_ < threads_.size()) {
      report_deadlock();
    }
    switch_fiber(from, to);
  }

  // Fails if a lane is waiting in another exchange, which has to end first.
  bool try_exchange(unsigned lanes) {
    const unsigned first = current_ / kWarpSize * kWarpSize;
    Thread* const warp = &threads_[first];
    const Thread& self = threads_[current_];
    bool agree = true;
    unsigned votes = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      agree &= warp[lane].mask == self.mask &&
               (warp[lane].source == kBallot) == (self.source == kBallot);
      votes |= (warp[lane].offered & 1) << lane;
    });
    if (!agree) return false;

    for_each_lane(lanes, [&](unsigned lane) {
      const unsigned source = warp[lane].source;
      if (source == kBallot) {
        warp[lane].received = votes;
      } else {
        // What comes from a lane that takes no part is undefined.
        warp[lane].received = (lanes >> source & 1) != 0 ? warp[source].offered : ~uint64_t{0};
      }
      if (first + lane != current_) ready_.push_back(first + lane);
    });
    shared_.sync_warp();
    return true;
  }

  [[noreturn]] void report_deadlock() const {
    breach(name() + " has a barrier or shuffle that only some threads reach: in block " +
           describe(stand_in_place.block) + ", " + std::to_string(at_barrier_.size()) +
           " wait for the block, " +
           std::to_string(threads_.size() - at_barrier_.size() - returned_) +
           " wait for their warp and " + std::to_string(returned_) + " have returned");
  }

  static void fiber_main();

  const Launch& launch_;
  char* const local_ = local_memory();
  std::mt19937_64 random_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  SharedMemory shared_;

  // The block that is running.
  Fiber caller_ = nullptr;
  size_t fibers_ = 0;
  unsigned current_ = 0;
  std::vector<unsigned> unstarted_;
  std::vector<unsigned> ready_;
  std::vector<unsigned> at_barrier_;
  size_t returned_ = 0;
  int barrier_line_ = 0;
  unsigned votes_ = 0;
  unsigned tally_ = 0;
};

Grid* running = nullptr;
thread_local bool in_kernel = false;

void Grid::fiber_main() { running->run_threads(); }

}  // namespace

void run_grid(const Launch& launch) {
  Grid grid(launch);
  running = &grid;
  in_kernel = true;
  grid.run();
  in_kernel = false;
  running = nullptr;
  add_accesses(take_accesses());
}

bool is_in_kernel() { return in_kernel; }

void kernel_breach(const std::string& deed) {
  breach("in " + running->name() + ", thread " + describe(stand_in_place.thread) + " of block " +
         describe(stand_in_place.block) + " " + deed);
}

}  // namespace tarry::stand_in

using tarry::stand_in::running;

unsigned stand_in_sync_block(int line, bool vote) { return running->sync_block(line, vote); }

unsigned long long stand_in_shuffle(unsigned mask, unsigned long long value, unsigned source) {
  return running->exchange(mask, value, source);
}

unsigned stand_in_ballot(unsigned mask, bool vote) {
  return running->exchange(mask, vote, tarry::stand_in::kBallot);
}
