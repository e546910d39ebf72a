#include "core/serialize/formats/value.h"

#include <algorithm>

#include "core/serialize/formats/bytes.h"

namespace tarry::core::formats {
namespace {

constexpr size_t kMaxDims = 64;
constexpr int64_t kMaxElements = int64_t{1} << 48;

}  // namespace

const DtypeNames& names_of(ScalarType dtype) {
  return *std::ranges::find(kDtypeNames, dtype, &DtypeNames::dtype);
}

std::optional<ScalarType> dtype_named(std::string_view DtypeNames::*column, std::string_view name) {
  const DtypeNames* row = std::ranges::find(kDtypeNames, name, column);
  return row != std::end(kDtypeNames) ? std::optional(row->dtype) : std::nullopt;
}

int64_t checked_numel(const std::vector<int64_t>& sizes) {
  if (sizes.size() > kMaxDims) {
    refuse("a tensor has {} dimensions, and the limit is {}", sizes.size(), kMaxDims);
  }
  int64_t count = 1;  // Leaving out the zeros, as a dense tensor's strides do.
  for (const int64_t size : sizes) {
    if (size < 0) refuse("a tensor has the negative size {}", size);
    if (size > kMaxElements / count) refuse("a tensor has more than 2^48 elements");
    count *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(sizes, 0) > 0 ? 0 : count;
}

void check_tensor(const TensorInfo& tensor) {
  const StorageInfo& storage = tensor.storage;
  checked_numel({storage.numel});
  const bool is_empty = checked_numel(tensor.sizes) == 0;
  if (tensor.strides.size() != tensor.sizes.size()) {
    refuse("a tensor has {} sizes but {} strides", tensor.sizes.size(), tensor.strides.size());
  }
  if (tensor.requires_grad && !isFloatingType(storage.dtype)) {
    refuse("a tensor of {} requires grad", names_of(storage.dtype).python);
  }

  const auto checked = [](int64_t step) {
    if (step < 0 || step > kMaxElements) refuse("a tensor has the stride or offset {}", step);
    return __int128_t{step};
  };
  __int128_t last = checked(tensor.offset);
  for (size_t dim = 0; dim < tensor.sizes.size(); ++dim) {
    last += checked(tensor.strides[dim]) * std::max<int64_t>(tensor.sizes[dim] - 1, 0);
  }
  if (last >= (is_empty ? 2 * kMaxElements : storage.numel)) {
    refuse("a tensor reaches past the {} elements of its storage {}", storage.numel,
           quote(storage.key));
  }
}

void for_each_tensor(const Value& value, const std::function<void(const TensorInfo&)>& visit) {
  const auto descend = [&](const Value& inner) { for_each_tensor(inner, visit); };
  std::visit(Overloaded{
                 [&](const TensorInfo& tensor) { visit(tensor); },
                 [&](const List& list) { std::ranges::for_each(list.elements, descend); },
                 [&](const Tuple& tuple) { std::ranges::for_each(tuple.elements, descend); },
                 [&](const Dict& dict) {
                   std::ranges::for_each(dict.items, descend, &Item::key);
                   std::ranges::for_each(dict.items, descend, &Item::value);
                 },
                 [&](const Object& object) {
                   std::ranges::for_each(object.attributes, descend, &Attribute::value);
                 },
                 [](const auto& /*plain*/) {},
             },
             value.content);
}

}  // namespace tarry::core::formats
