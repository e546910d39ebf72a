// Copies that hold each element once, in another place.
#include <tarry/factories.h>
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

// By index, since pieces whose sizes followed the shift would need a plan for each.
Tensor rolled(const Tensor& self, int64_t shift, int64_t dim) {
  const int64_t size = self.size(dim);
  if (size == 0) return self.clone();
  const int64_t first = size - shift % size;
  return self.index_select(dim, arange(first, first + size, beside(self, kInt64)).fmod(size));
}

// Cuts `self` into dimensions of sizes `parts`, puts those in `order`, and merges them into
// `sizes`.
Tensor shuffled(const Tensor& self, IntArrayRef parts, IntArrayRef order, IntArrayRef sizes) {
  return reshaped(dense_copy(self.reshape(parts).permute(order)), sizes);
}

int64_t divided(const Tensor& self, int64_t dim, int64_t parts) {
  if (parts <= 0 || self.size(dim) % parts != 0) {
    fail(call_name(), "dim {} of {} cannot be divided by {}", dim, describe(self), parts);
  }
  return self.size(dim) / parts;
}

// For [..., channels, height, width]: how many images there are, and their sizes once changed.
int64_t image_count(const Tensor& self) {
  check_dims_at_least(self, 3);
  return ir::numel(self.sizes().slice(0, self.dim() - 3));
}

DimVector with_images(const Tensor& self, IntArrayRef image) {
  return spliced(self.sizes(), self.dim() - 3, self.dim() - 1, image);
}

}  // namespace

Tensor flip(const Tensor& self, IntArrayRef dims) {
  TARRY_CALL("flip");
  const DimVector chosen = wrap_dims(dims, self.dim());
  if (chosen.empty() || self.dim() == 0) return self.clone();
  Tensor result = self.detach();
  for (const int64_t dim : chosen) {
    result = result.index_select(dim, arange(self.size(dim) - 1, -1, -1, self.device()));
  }
  return derived_from(self, std::move(result), [chosen](const Tensor& gradient, IntArrayRef) {
    return flip(gradient, chosen);
  });
}

Tensor fliplr(const Tensor& self) {
  TARRY_CALL("fliplr");
  check_dims_at_least(self, 2);
  return flip(self, 1);
}

Tensor flipud(const Tensor& self) {
  TARRY_CALL("flipud");
  check_dims_at_least(self, 1);
  return flip(self, 0);
}

Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims) {
  TARRY_CALL("roll");
  if (shifts.size() != std::max<size_t>(dims.size(), 1)) {
    fail(call_name(), "needs a shift for each of dims {}, or one if there are none, but got {}",
         ir::to_string(dims), ir::to_string(shifts));
  }
  if (dims.empty()) return reshaped(rolled(self.flatten(), shifts[0], 0), self.sizes());
  Tensor result = self;
  for (size_t i = 0; i < dims.size(); ++i) result = rolled(result, shifts[i], dims[i]);
  return result;
}

Tensor rot90(const Tensor& self, int64_t k, IntArrayRef dims) {
  TARRY_CALL("rot90");
  check_dims_at_least(self, 2);
  if (wrap_dims(dims, self.dim()).size() != 2) {
    fail(call_name(), "turns in 2 dimensions, but got {}", ir::to_string(dims));
  }
  const Tensor turned = self.transpose(dims[0], dims[1]);
  switch (k & 3) {
    case 1: return flip(turned, dims[0]);
    case 2: return flip(self, dims);
    case 3: return flip(turned, dims[1]);
    default: return dense_copy(self);
  }
}

Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor) {
  TARRY_CALL("pixel_shuffle");
  const int64_t count = image_count(self);
  const int64_t r = upscale_factor;
  divided(self, -3, r);
  const int64_t channels = divided(self, -3, r * r);
  const int64_t height = self.size(-2);
  const int64_t width = self.size(-1);
  return shuffled(self, {count, channels, r, r, height, width}, {0, 1, 4, 2, 5, 3},
                  with_images(self, {channels, height * r, width * r}));
}

Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor) {
  TARRY_CALL("pixel_unshuffle");
  const int64_t count = image_count(self);
  const int64_t r = downscale_factor;
  const int64_t channels = self.size(-3);
  const int64_t height = divided(self, -2, r);
  const int64_t width = divided(self, -1, r);
  return shuffled(self, {count, channels, height, r, width, r}, {0, 1, 3, 5, 2, 4},
                  with_images(self, {channels * r * r, height, width}));
}

Tensor channel_shuffle(const Tensor& self, int64_t groups) {
  TARRY_CALL("channel_shuffle");
  check_dims_at_least(self, 3);
  const int64_t pixels = ir::numel(self.sizes().slice(2));
  return shuffled(self, {self.size(0), groups, divided(self, 1, groups), pixels}, {0, 2, 1, 3},
                  self.sizes());
}

}  // namespace tarry
