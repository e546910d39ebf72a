// Cuts the positions of a window, over a batch of images, into tiles whose pixels stay in cache.
#pragma once

#include "backend/cpu/kernel.h"
#include "ir/window.h"

namespace tarry::backend::cpu {

using ir::Interval;

// [0, total) in pieces of about one size.
class Pieces {
 public:
  Pieces(int64_t total, int64_t most)
      : total_(total), size_(ceil_div(total, ceil_div(total, std::max<int64_t>(most, 1)))) {}

  int64_t count() const { return ceil_div(total_, size_); }
  int64_t largest() const { return size_; }
  Interval operator[](int64_t i) const { return {i * size_, std::min(total_, (i + 1) * size_)}; }

 private:
  int64_t total_;
  int64_t size_;
};

// Whole images, or whole rows of one, or a part of one row. So within an image it is contiguous.
struct Tile {
  Interval images, rows, columns;

  int64_t positions_per_image() const { return rows.size() * columns.size(); }
  int64_t positions() const { return images.size() * positions_per_image(); }
};

class Tiling {
 public:
  static constexpr int64_t kMaxPositions = 256;

  explicit Tiling(const ir::Convolution& shape)
      : images_(shape.images, kMaxPositions / shape.positions()),
        rows_(shape.rows.positions, kMaxPositions / shape.columns.positions),
        columns_(shape.columns.positions, kMaxPositions) {}

  int64_t count() const { return images_.count() * per_image(); }
  // This many consecutive tiles cover the same images.
  int64_t per_image() const { return rows_.count() * columns_.count(); }

  // None is larger than the first.
  Tile operator[](int64_t i) const {
    return {images_[i / per_image()], rows_[i % per_image() / columns_.count()],
            columns_[i % columns_.count()]};
  }

 private:
  Pieces images_, rows_, columns_;
};

}  // namespace tarry::backend::cpu
