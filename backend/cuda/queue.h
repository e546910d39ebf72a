// Puts kernels on one CUDA stream.
//
// An optimizer's step is the same small kernel once for each parameter. The queue holds such
// launches back, and sends those of one function as a single launch with a table of their
// parameters. They go as soon as other work could tell that they had not.
#pragma once

#include <tarry/array_ref.h>

#include "backend/cuda/compiler.h"

namespace tarry::backend::cuda {

struct AddressRange {
  uintptr_t begin;
  uintptr_t end;
};

// The entry points for one Body of device/map.cuh.
struct MapFunctions {
  static constexpr unsigned kBlock = 256;

  const Function* single = nullptr;
  const Function* table = nullptr;  // If null, its launches are never held.
  size_t capacity = 0;              // Of the table. It is even.
};

// A launch that touches no memory but what it lists.
struct MapLaunch {
  MapFunctions functions;
  uint32_t blocks;
  ArrayRef<uint64_t> parameters;
  ArrayRef<AddressRange> reads;
  ArrayRef<AddressRange> writes;
};

class Queue {
 public:
  Queue(Context& context, cudaStream_t stream);
  ~Queue();

  // Every kernel takes one struct, by value. Nothing runs if the grid is empty.
  void run(const Function& function, dim3 grid, dim3 block, const void* parameters);
  // It may overtake, and be overtaken by, others of its kind with which it has no conflict.
  void run(const MapLaunch& map);

  // For any other work, which then follows all that has been queued here.
  cudaStream_t stream();

 private:
  class RangeSet {
   public:
    bool meets(AddressRange range) const;
    void add(AddressRange range);
    void clear() { ranges_.clear(); }

   private:
    std::vector<AddressRange> ranges_;  // They ascend, and do not touch.
  };

  struct Batch {
    MapFunctions functions;
    std::vector<uint64_t> table;  // A MapTable.
    size_t count = 0;
    uint32_t blocks = 0;
  };

  bool conflicts(const MapLaunch& map) const;
  void hold(const MapLaunch& map);
  void send(Batch& batch);
  void flush();
  void launch(const Function& function, dim3 grid, dim3 block, const void* parameters);

  Context& context_;
  cudaStream_t stream_;

  std::mutex mutex_;                          // A thread that frees memory flushes too.
  std::map<const Function*, Batch> batches_;  // By table function.
  std::vector<Batch*> held_;
  RangeSet reads_;
  RangeSet writes_;
};

}  // namespace tarry::backend::cuda
