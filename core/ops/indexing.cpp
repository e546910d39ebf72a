// Subscripts. Those that give a view are applied first. The tensors among them are then merged
// into one index, and the dimensions that they cover into one dimension.
#include <tarry/factories.h>
#include <tarry/indexing.h>
#include <tarry/pointwise.h>
#include <tarry/shape.h>

#include <numeric>

#include "core/ops/compose.h"
#include "core/ops/copy.h"
#include "core/ops/positions.h"

namespace tarry {

using namespace core;
using indexing::TensorIndex;

namespace {

bool is_mask(const Tensor& index) { return index.dtype() == kBool || index.dtype() == kUInt8; }

// How many dimensions a subscript uses up.
int64_t span_of(const TensorIndex& index) {
  if (index.is_tensor()) return is_mask(index.tensor()) ? index.tensor().dim() : 1;
  return index.is_integer() || index.is_slice() ? 1 : 0;
}

// A tensor among the subscripts, and the dimensions of the view that it covers.
struct Subscript {
  Tensor index;
  int64_t dim;
  int64_t span;

  // Into those dimensions, flattened. With `check`, each must lie within them.
  Tensor positions(const Tensor& view, bool check) const {
    if (is_mask(index)) return true_positions(index);
    const Tensor from_start = wrapped(as_indices(index), view.size(dim));
    return check ? checked(from_start, view.size(dim)) : from_start;
  }
};

// A view, and the tensors that have yet to be applied to it.
class Selection {
 public:
  Selection(const Tensor& self, ArrayRef<TensorIndex> indices) : view_(self) {
    int64_t unused = self.dim();
    for (const TensorIndex& index : indices) unused -= span_of(index);
    if (unused < 0) fail_too_many();
    for (const TensorIndex& index : indices) {
      if (index.is_ellipsis()) {
        dim_ += unused;
      } else {
        apply(index);
      }
    }
  }

  Selection(Tensor self, const IndexList& indices) : view_(std::move(self)) {
    for (const std::optional<Tensor>& index : indices) {
      if (is_given(index)) {
        defer(*index);
      } else {
        ++dim_;
      }
    }
    if (dim_ > view_.dim()) fail_too_many();
    if (subscripts_.empty()) fail(call_name(), "needs at least one tensor of indices");
  }

  const Tensor& view() const { return view_; }
  const std::vector<Subscript>& subscripts() const { return subscripts_; }

 private:
  [[noreturn]] void fail_too_many() const {
    fail_index(call_name(), "there are too many indices for {}", describe(view_));
  }

  void apply(const TensorIndex& index) {
    if (index.is_none()) {
      view_ = view_.unsqueeze(dim_++);
    } else if (index.is_integer()) {
      view_ = view_.select(dim_, index.integer());
    } else if (index.is_slice()) {
      const indexing::Slice& range = index.slice();
      view_ = view_.slice(dim_++, range.start(), range.stop(), range.step());
    } else if (index.is_boolean()) {
      view_ = view_.unsqueeze(dim_);
      defer(zeros(index.boolean() ? 1 : 0, beside(view_, kInt64)));
    } else if (const Tensor& tensor = index.tensor();
               tensor.dim() == 0 && !is_mask(tensor) && !tensor.is_floating_point()) {
      view_ = view_.select(dim_, tensor.item<int64_t>());
    } else {
      defer(tensor);
    }
  }

  void defer(Tensor index) {
    if (index.is_floating_point()) {
      fail_index(call_name(), "indices must be i64, i32 or a mask, but are {}", describe(index));
    }
    if (is_mask(index) && index.dim() == 0) {
      view_ = view_.unsqueeze(dim_);
      index = index.view(1);
    }
    const int64_t span = span_of(index);
    if (dim_ + span > view_.dim()) fail_too_many();
    if (is_mask(index) && index.sizes() != view_.sizes().slice(dim_, span)) {
      fail_index(call_name(), "a mask of sizes {} does not match {} from dim {} on",
                 ir::to_string(index.sizes()), describe(view_), dim_);
    }
    if (index.is_cpu()) index = index.to(view_.device());
    subscripts_.push_back({std::move(index), dim_, span});
    dim_ += span;
  }

  Tensor view_;
  int64_t dim_ = 0;  // The next to be indexed.
  std::vector<Subscript> subscripts_;
};

// One index into one dimension. The dimensions of the result that it gives stand where the
// subscripts do if those are adjacent, and otherwise come first.
class Lookup {
 public:
  Lookup(const Tensor& view, const std::vector<Subscript>& subscripts) {
    for (const Subscript& subscript : subscripts) {
      for (int64_t i = 0; i < subscript.span; ++i) covered_.push_back(subscript.dim + i);
      // Once merged, an index that is out of range could pass for another that is not.
      const Tensor own = subscript.positions(view, /*check=*/subscripts.size() > 1);
      const int64_t extent = ir::numel(view.sizes().slice(subscript.dim, subscript.span));
      positions_ = positions_.defined() ? positions_ * extent + own : own;
    }
    dim_ = covered_.back() - covered_.front() < std::ssize(covered_) ? covered_.front() : 0;
    gathered_.resize(covered_.size());
    std::iota(gathered_.begin(), gathered_.end(), dim_);
    moved_ = view.movedim(covered_, gathered_);
    table_ = moved_.flatten(dim_, gathered_.back());
  }

  DimVector result_sizes() const { return spliced(table_.sizes(), dim_, dim_, positions_.sizes()); }

  Tensor read() const {
    return reshaped(table_.index_select(dim_, positions_.flatten()), result_sizes());
  }

  // The whole view as it is once `values`, of the result's sizes, are written.
  Tensor written(const Tensor& values, bool accumulate) const {
    const Tensor index = along(positions_.flatten(), dim_, table_.sizes());
    const Tensor source = values.reshape(index.sizes());
    const Tensor table =
        accumulate ? table_.scatter_add(dim_, index, source) : table_.scatter(dim_, index, source);
    return table.view(moved_.sizes()).movedim(gathered_, covered_);
  }

 private:
  DimVector covered_;   // The dimensions that the subscripts index.
  DimVector gathered_;  // Where `moved_` has them, side by side.
  Tensor moved_;
  Tensor table_;  // `moved_`, with those merged into `dim_`.
  int64_t dim_;
  Tensor positions_;
};

Tensor read_from(const Selection& selection) {
  if (selection.subscripts().empty()) return selection.view().alias();
  return Lookup(selection.view(), selection.subscripts()).read();
}

// Drops leading dimensions of one element, until no more than `dims` are left.
Tensor without_leading_ones(Tensor values, size_t dims) {
  while (values.sizes().size() > dims && values.size(0) == 1) values = values.squeeze(0);
  return values;
}

Tensor broadcast_values(const Tensor& values, IntArrayRef sizes) {
  return without_leading_ones(values, sizes.size()).expand(sizes);
}

// The whole view once it is written. Where the count of a lone mask cannot matter, it is not read.
Tensor written(const Tensor& view, const std::vector<Subscript>& subscripts, const Tensor& values,
               bool accumulate) {
  if (const Subscript& first = subscripts[0]; subscripts.size() == 1 && is_mask(first.index)) {
    const size_t inner_dims = view.dim() - first.dim - first.span;
    const Tensor slice = without_leading_ones(values, inner_dims);
    if (slice.sizes().size() <= inner_dims) {
      if (accumulate || values.numel() != 1) check_same_dtype(view, values);
      DimVector sizes(first.index.sizes());
      sizes.resize(sizes.size() + inner_dims, 1);
      const Tensor stored = slice.to(view.dtype()).expand_as(view);
      return where(first.index.to(kBool).view(sizes), accumulate ? view + stored : stored, view);
    }
  }
  const Lookup lookup(view, subscripts);
  return lookup.written(broadcast_values(values, lookup.result_sizes()), accumulate);
}

void write_to(const Selection& selection, const Tensor& values, bool accumulate) {
  const Tensor& view = selection.view();
  if (selection.subscripts().empty()) {
    view.copy_(without_leading_ones(values, view.dim()));
    return;
  }
  const auto op = [&](const Tensor& target, const Tensor& source) {
    return written(target, selection.subscripts(), source, accumulate);
  };
  in_place(view, op, values.numel() == 1 ? values.to(view.device()) : values);
}

}  // namespace

Tensor Tensor::index(ArrayRef<TensorIndex> indices) const {
  TARRY_CALL("index");
  return read_from({*this, indices});
}

Tensor Tensor::index(std::initializer_list<TensorIndex> indices) const {
  TARRY_CALL("index");
  return index(ArrayRef<TensorIndex>(indices));
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, const Tensor& values) const {
  TARRY_CALL("index_put_");
  write_to({*this, indices}, values, /*accumulate=*/false);
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, const Scalar& value) const {
  TARRY_CALL("index_put_");
  const Selection selection(*this, indices);
  if (selection.subscripts().empty()) {
    selection.view().fill_(value);
  } else {
    write_to(selection, new_full({}, value), /*accumulate=*/false);
  }
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::index_put_(std::initializer_list<TensorIndex> indices, const Tensor& values) const {
  TARRY_CALL("index_put_");
  return index_put_(ArrayRef<TensorIndex>(indices), values);
}

Tensor& Tensor::index_put_(std::initializer_list<TensorIndex> indices, const Scalar& value) const {
  TARRY_CALL("index_put_");
  return index_put_(ArrayRef<TensorIndex>(indices), value);
}

Tensor index(const Tensor& self, const IndexList& indices) {
  TARRY_CALL("index");
  return read_from({self, indices});
}

Tensor& index_put_(const Tensor& self, const IndexList& indices, const Tensor& values,
                   bool accumulate) {
  TARRY_CALL("index_put_");
  write_to({self, indices}, values, accumulate);
  return const_cast<Tensor&>(self);
}

Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values,
                 bool accumulate) {
  TARRY_CALL("index_put");
  return index_put_(self.clone(), indices, values, accumulate);
}

}  // namespace tarry
