// Padding with a constant, or with elements of the tensor itself.
#include <tarry/factories.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include "core/ops/compose.h"
#include "core/ops/copy.h"

namespace tarry {

using namespace core;

namespace {

// What goes around one dimension.
struct Margin {
  int64_t dim;
  int64_t before;
  int64_t after;
};

std::vector<Margin> margins_of(const Tensor& self, IntArrayRef padding) {
  if (padding.size() % 2 != 0 || padding.size() > 2 * self.sizes().size()) {
    fail(call_name(), "the padding {} must be pairs, no more than {} has dimensions",
         ir::to_string(padding), describe(self));
  }
  std::vector<Margin> margins;
  for (size_t i = 0; i < padding.size(); i += 2) {
    margins.push_back({self.dim() - 1 - std::ssize(margins), padding[i], padding[i + 1]});
  }
  return margins;
}

// A view without what the negative amounts take away.
Tensor cropped(const Tensor& self, Margin margin) {
  const int64_t before = std::min<int64_t>(margin.before, 0);
  const int64_t length = self.size(margin.dim) + before + std::min<int64_t>(margin.after, 0);
  if (length < 0) {
    fail(call_name(), "a padding of {} and {} takes more than there is in dim {} of {}",
         margin.before, margin.after, margin.dim, describe(self));
  }
  return self.narrow(margin.dim, -before, length);
}

// Counted from the first element of `self`, so that those before it are negative.
Tensor padded_positions(const Tensor& self, Margin margin) {
  const int64_t end = self.size(margin.dim) + margin.after;
  if (self.size(margin.dim) == 0 || end + margin.before < 1) {
    fail(call_name(), "dim {} of {} needs an element, with a padding of {} and {} and without",
         margin.dim, describe(self), margin.before, margin.after);
  }
  return arange(-margin.before, end, self.device());
}

void check_at_most(int64_t limit, const Tensor& self, Margin margin) {
  if (std::max(margin.before, margin.after) > limit) {
    fail(call_name(), "dim {} of {} can be padded by {} at most, but got {} and {}", margin.dim,
         describe(self), limit, margin.before, margin.after);
  }
}

Tensor reflected(const Tensor& self, Margin margin) {
  const int64_t last = self.size(margin.dim) - 1;
  const Tensor positions = padded_positions(self, margin);
  check_at_most(last, self, margin);
  return self.index_select(margin.dim, last - (last - positions.abs()).abs());
}

Tensor replicated(const Tensor& self, Margin margin) {
  const int64_t last = self.size(margin.dim) - 1;
  return self.index_select(margin.dim, padded_positions(self, margin).clamp(0, last));
}

Tensor wrapped_around(const Tensor& self, Margin margin) {
  const Tensor kept = cropped(self, margin);
  check_at_most(kept.size(margin.dim), self, margin);
  const int64_t before = std::max<int64_t>(margin.before, 0);
  return cat({kept.narrow(margin.dim, -before, before), kept,
              kept.narrow(margin.dim, 0, std::max<int64_t>(margin.after, 0))},
             margin.dim);
}

// Pads the last `count` dimensions, which follow channels and perhaps a batch.
Tensor pad_each(Tensor (*pad_one)(const Tensor&, Margin), const Tensor& self, IntArrayRef padding,
                size_t count) {
  const size_t dims = self.sizes().size();
  if (count == 0 || padding.size() != 2 * count || dims <= count || dims > count + 2) {
    fail(call_name(),
         "the padding {} must have a pair for all but the first 1 or 2 dimensions of {}",
         ir::to_string(padding), describe(self));
  }
  Tensor result = self;
  for (const Margin margin : margins_of(self, padding)) result = pad_one(result, margin);
  return result;
}

}  // namespace

Tensor constant_pad_nd(const Tensor& self, IntArrayRef padding, const Scalar& value) {
  TARRY_CALL("constant_pad_nd");
  const std::vector<Margin> margins = margins_of(self, padding);
  Tensor kept = self.detach();
  DimVector sizes(self.sizes());
  for (const Margin margin : margins) {
    kept = cropped(kept, margin);
    sizes[margin.dim] += margin.before + margin.after;
  }
  Tensor result = self.new_full(sizes, value);
  Tensor middle = result;
  DimVector undoing;
  for (const auto [dim, before, after] : margins) {
    middle = cropped(middle, {dim, -before, -after});
    undoing.append({-before, -after});
  }
  middle.copy_(kept);
  return derived_from(self, std::move(result), [undoing](const Tensor& gradient, IntArrayRef) {
    return constant_pad_nd(gradient, undoing);
  });
}

Tensor pad(const Tensor& self, IntArrayRef padding, std::string_view mode,
           std::optional<double> value) {
  TARRY_CALL("pad");
  if (mode == "constant") return constant_pad_nd(self, padding, value.value_or(0));
  if (value.value_or(0) != 0) fail(call_name(), "the mode '{}' takes no value", mode);
  const size_t count = padding.size() / 2;
  if (mode == "reflect") return pad_each(reflected, self, padding, count);
  if (mode == "replicate") return pad_each(replicated, self, padding, count);
  if (mode == "circular") return pad_each(wrapped_around, self, padding, count);
  fail(call_name(), "the mode must be constant, reflect, replicate or circular, but is '{}'", mode);
}

#define PADDING(name, pad_one, count)                    \
  Tensor name(const Tensor& self, IntArrayRef padding) { \
    TARRY_CALL(#name);                                   \
    return pad_each(pad_one, self, padding, count);      \
  }

PADDING(reflection_pad1d, reflected, 1)
PADDING(reflection_pad2d, reflected, 2)
PADDING(reflection_pad3d, reflected, 3)
PADDING(replication_pad1d, replicated, 1)
PADDING(replication_pad2d, replicated, 2)
PADDING(replication_pad3d, replicated, 3)

}  // namespace tarry
