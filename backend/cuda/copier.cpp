#include "backend/cuda/copier.h"

#include <algorithm>
#include <utility>

namespace tarry::backend::cuda {
namespace {

constexpr size_t kPieceBytes = size_t{2} << 20;

}  // namespace

Copier::Copier(Context& context)
    : context_(context),
      pinned_(context.allocate_pinned(pieces_.size() * kPieceBytes)),
      stream_(context, StreamRole::kCopy) {
  for (size_t i = 0; i < pieces_.size(); ++i) pieces_[i].pinned = pinned_.get() + i * kPieceBytes;
}

EventPtr Copier::upload(Memory target, const std::byte* source, size_t bytes) {
  const ProfilerRange range("upload");
  const std::lock_guard lock(mutex_);
  for (size_t at = 0; at < bytes; at += kPieceBytes) {
    Piece& piece = next_piece();
    piece.bytes = std::min(kPieceBytes, bytes - at);
    std::copy_n(source + at, piece.bytes, piece.pinned);
    send(piece, target.get() + at, piece.pinned, cudaMemcpyHostToDevice);
  }
  EventPtr done = stream_.record();
  // The block must not go back to the pool while it is being written, even if nobody uses it.
  stream_.then([target = std::move(target)] {});
  context_.throw_if_failed();
  return done;
}

void Copier::download(std::byte* target, const std::byte* source, size_t bytes) {
  const ProfilerRange range("download");
  const std::lock_guard lock(mutex_);
  for (size_t at = 0; at < bytes; at += kPieceBytes) {
    Piece& piece = next_piece();
    piece.bytes = std::min(kPieceBytes, bytes - at);
    piece.target = target + at;
    send(piece, piece.pinned, source + at, cudaMemcpyDeviceToHost);
  }
  for (size_t i = 0; i < pieces_.size(); ++i) finish(pieces_[(used_ + i) % pieces_.size()]);
  context_.throw_if_failed();
}

Copier::Piece& Copier::next_piece() {
  Piece& piece = pieces_[used_++ % pieces_.size()];
  finish(piece);
  return piece;
}

void Copier::send(Piece& piece, std::byte* target, const std::byte* source,
                  cudaMemcpyKind direction) {
  if (context_.has_failed()) return;
  cudaStream_t stream = stream_.handle();
  context_.expect(cudaMemcpyAsync(target, source, piece.bytes, direction, stream), "copy memory");
  piece.arrival = context_.mark(stream);
}

void Copier::finish(Piece& piece) {
  if (piece.arrival) context_.await(std::exchange(piece.arrival, nullptr));
  if (piece.target) std::copy_n(piece.pinned, piece.bytes, std::exchange(piece.target, nullptr));
}

}  // namespace tarry::backend::cuda
