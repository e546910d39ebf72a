// Copies between the host and the GPU on a stream of their own, so that neither an upload nor a
// read queues behind compute. They pass through pinned memory in pieces, and the host fills or
// empties one while others travel.
#pragma once

#include <array>

#include "backend/cuda/stream.h"

namespace tarry::backend::cuda {

// Any thread may call it. See Device for the contract.
class Copier {
 public:
  explicit Copier(Context& context);

  EventPtr upload(Memory target, const std::byte* source, size_t bytes);
  void download(std::byte* target, const std::byte* source, size_t bytes);

 private:
  struct Piece {
    std::byte* pinned = nullptr;
    Marker arrival = nullptr;     // Of the copy that is using it.
    std::byte* target = nullptr;  // Where a download goes from here.
    size_t bytes = 0;
  };

  Piece& next_piece();
  void send(Piece& piece, std::byte* target, const std::byte* source, cudaMemcpyKind direction);
  void finish(Piece& piece);

  Context& context_;
  std::array<Piece, 8> pieces_;
  const std::shared_ptr<std::byte> pinned_;
  std::mutex mutex_;
  size_t used_ = 0;
  CudaStream stream_;
};

}  // namespace tarry::backend::cuda
