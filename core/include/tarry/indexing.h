// Python's subscripts. Integers, slices, None and Ellipsis give a view, and any tensor a copy.
//
//   using namespace tarry::indexing;
//   tarry::Tensor corner = x.index({Slice(1, None), Ellipsis, -1});  // x[1:, ..., -1]
//   x.index_put_({x < 0}, 0);                                        // x[x < 0] = 0
//
// Two kinds of subscript are read, so they block: a 0-dim integer tensor, which gives a view, and a
// mask, which decides a size. Storing the same value wherever a lone mask is true reads nothing.
#pragma once

#include <tarry/tensor.h>

namespace tarry {
namespace indexing {

inline constexpr std::nullopt_t None = std::nullopt;

struct EllipsisIndexType {};
inline constexpr EllipsisIndexType Ellipsis;

class Slice {
 public:
  Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None,
        std::optional<int64_t> step = None)
      : start_(start.value_or(0)), stop_(stop.value_or(INT64_MAX)), step_(step.value_or(1)) {}

  int64_t start() const { return start_; }
  int64_t stop() const { return stop_; }
  int64_t step() const { return step_; }

 private:
  int64_t start_;
  int64_t stop_;
  int64_t step_;
};

class TensorIndex {
 public:
  TensorIndex(std::nullopt_t /*none*/) : kind_(Kind::kNone) {}
  TensorIndex(EllipsisIndexType /*ellipsis*/) : kind_(Kind::kEllipsis) {}
  TensorIndex(const char* dots) : TensorIndex(Ellipsis) {
    if (std::string_view(dots) != "...") throw Error("[index] the only text it takes is \"...\"");
  }
  TensorIndex(int64_t integer) : kind_(Kind::kInteger), integer_(integer) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  TensorIndex(T number)
      : kind_(std::is_same_v<T, bool> ? Kind::kBoolean : Kind::kInteger),
        integer_(static_cast<int64_t>(number)) {}
  TensorIndex(Slice slice) : kind_(Kind::kSlice), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(Kind::kTensor), tensor_(std::move(tensor)) {}

  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_ellipsis() const { return kind_ == Kind::kEllipsis; }
  bool is_integer() const { return kind_ == Kind::kInteger; }
  bool is_boolean() const { return kind_ == Kind::kBoolean; }
  bool is_slice() const { return kind_ == Kind::kSlice; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }

  int64_t integer() const { return integer_; }
  bool boolean() const { return integer_ != 0; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  enum class Kind { kNone, kEllipsis, kInteger, kBoolean, kSlice, kTensor };

  Kind kind_;
  int64_t integer_ = 0;
  Slice slice_;
  Tensor tensor_;
};

}  // namespace indexing

// With tensors alone, where an empty entry skips a dimension. Of the values for one position the
// last is stored, or with `accumulate` all are added.
Tensor index(const Tensor& self, const IndexList& indices);
Tensor index_put(const Tensor& self, const IndexList& indices, const Tensor& values,
                 bool accumulate = false);
Tensor& index_put_(const Tensor& self, const IndexList& indices, const Tensor& values,
                   bool accumulate = false);

}  // namespace tarry
