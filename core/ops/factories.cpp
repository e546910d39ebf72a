#include <tarry/factories.h>
#include <tarry/pointwise.h>

#include <cmath>
#include <cstring>

#include "core/ops/compose.h"
#include "core/record/record.h"
#include "core/sharding/factories.h"
#include "core/tensor/default_device.h"

namespace tarry {

using namespace core;

namespace {

ScalarType default_dtype(const Scalar& value) {
  return value.isFloatingPoint() ? get_default_dtype() : value.type();
}

Tensor iota(int64_t count, const Scalar& start, const Scalar& step, TensorOptions options) {
  return generate(ir::ops::iota, {start, step}, count, options);
}

double steps_between(const Scalar& start, const Scalar& end, const Scalar& step) {
  const double quotient = (end.toDouble() - start.toDouble()) / step.toDouble();
  if (!(quotient >= 0 && quotient < 0x1p62)) {
    fail(call_name(), "steps of {} do not lead from {} to {}", step.toDouble(), start.toDouble(),
         end.toDouble());
  }
  return quotient;
}

int64_t range_length(const Scalar& start, const Scalar& end, const Scalar& step, bool is_exact) {
  const double quotient = steps_between(start, end, step);
  if (!is_exact) return static_cast<int64_t>(std::ceil(quotient));
  const __int128_t span = __int128_t{end.toLong()} - start.toLong();
  return static_cast<int64_t>(span / step.toLong() + (span % step.toLong() != 0 ? 1 : 0));
}

void check_strides(IntArrayRef sizes, IntArrayRef strides) {
  const auto is_negative = [](int64_t stride) { return stride < 0; };
  if (strides.size() != sizes.size() || std::any_of(strides.begin(), strides.end(), is_negative)) {
    fail(call_name(), "sizes {} need as many strides, none negative, but got {}",
         ir::to_string(sizes), ir::to_string(strides));
  }
}

void check_blob(IntArrayRef sizes, const TensorOptions& options) {
  if (!options.device().is_cpu()) {
    fail(call_name(), "takes only the CPU's memory, but was asked for {}; call to() on its result",
         options.device().str());
  }
  check_new(sizes, options);
}

// A tensor that the user asks for keeps its placements, as any other does.
PlacedLike::Firmness firmness_of_new() {
  return call_name().starts_with("new_") ? PlacedLike::kFirmly : PlacedLike::kUntilWritten;
}

}  // namespace

detail::TensorData::TensorData(std::initializer_list<TensorData> rows)
    : sizes{static_cast<int64_t>(rows.size())} {
  if (rows.size() == 0) return;
  const TensorData& first = *rows.begin();
  dtype = first.dtype;
  sizes.insert(sizes.end(), first.sizes.begin(), first.sizes.end());
  for (const TensorData& row : rows) {
    if (row.sizes != first.sizes || row.dtype != dtype) {
      fail("tensor", "the entries of a list must be alike, but {} follows {}",
           ir::to_string({row.dtype, DimVector(row.sizes)}),
           ir::to_string({dtype, DimVector(first.sizes)}));
    }
    values.insert(values.end(), row.values.begin(), row.values.end());
  }
}

Tensor tensor(const detail::TensorData& data, TensorOptions options) {
  TARRY_FACTORY("tensor", options);
  check_new(data.sizes, options);
  const ir::Type type{options.dtype_opt().value_or(data.dtype), DimVector(data.sizes)};
  std::vector<std::byte> bytes(type.bytes());
  visit_scalar_type(type.dtype, [&]<typename T>(T) {
    for (size_t i = 0; i < data.values.size(); ++i) {
      const T element = data.values[i].to<T>();
      std::memcpy(&bytes[i * sizeof element], &element, sizeof element);
    }
  });
  return finish_new(make_tensor(upload(type, bytes.data(), options.device().type())), options);
}

Tensor scalar_tensor(const Scalar& value, TensorOptions options) {
  TARRY_FACTORY("scalar_tensor", options);
  return full({}, value, options.dtype(options.dtype()));
}

Tensor empty(IntArrayRef size, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_FACTORY("empty", options);
  check_new(size, options);
  // As in LibTorch, no other factory that takes sizes heeds the memory format.
  format = with_format(options, format).memory_format_opt();
  const Tensor plain = generate(ir::ops::empty, {}, size, options);
  return finish_new(format ? plain.clone(format) : plain, options);
}

Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options) {
  TARRY_FACTORY("empty_strided", options);
  check_new(size, options);
  check_strides(size, stride);
  const Tensor memory = empty(ir::extent(size, stride), options.memory_format(std::nullopt));
  return make_tensor({array_of(memory).storage, DimVector(size), DimVector(stride)})
      .requires_grad_(options.requires_grad());
}

Tensor full(IntArrayRef size, const Scalar& value, TensorOptions options) {
  TARRY_FACTORY("full", options);
  check_new(size, options);
  const ScalarType dtype = options.dtype_opt().value_or(default_dtype(value));
  check_fits(value, dtype);
  return finish_new(filled(size, value, options.dtype(dtype)), options);
}

Tensor zeros(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("zeros", options);
  return full(size, 0.0, options);
}

Tensor ones(IntArrayRef size, TensorOptions options) {
  TARRY_FACTORY("ones", options);
  return full(size, 1.0, options);
}

Tensor empty_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_CALL("empty_like");
  return make_like(self, with_format(options, format),
                   [](IntArrayRef size, TensorOptions like) { return empty(size, like); });
}

Tensor full_like(const Tensor& self, const Scalar& value, TensorOptions options,
                 std::optional<MemoryFormat> format) {
  TARRY_CALL("full_like");
  return make_like(self, with_format(options, format),
                   [&](IntArrayRef size, TensorOptions like) { return full(size, value, like); });
}

Tensor zeros_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_CALL("zeros_like");
  return make_like(self, with_format(options, format), zeros);
}

Tensor ones_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  TARRY_CALL("ones_like");
  return make_like(self, with_format(options, format), ones);
}

Tensor Tensor::new_empty(IntArrayRef size, TensorOptions options) const {
  TARRY_CALL("new_empty");
  const PlacedLike scope(array_of(*this), firmness_of_new());
  return empty(size, completed_from(*this, options));
}

Tensor Tensor::new_full(IntArrayRef size, const Scalar& value, TensorOptions options) const {
  TARRY_CALL("new_full");
  const PlacedLike scope(array_of(*this), firmness_of_new());
  return full(size, value, completed_from(*this, options));
}

Tensor Tensor::new_zeros(IntArrayRef size, TensorOptions options) const {
  TARRY_CALL("new_zeros");
  return new_full(size, 0.0, options);
}

Tensor Tensor::new_ones(IntArrayRef size, TensorOptions options) const {
  TARRY_CALL("new_ones");
  return new_full(size, 1.0, options);
}

Tensor arange(const Scalar& end, TensorOptions options) {
  TARRY_FACTORY("arange", options);
  return arange(0, end, 1, options);
}

Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options) {
  TARRY_FACTORY("arange", options);
  return arange(start, end, 1, options);
}

Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options) {
  TARRY_FACTORY("arange", options);
  const bool is_whole = !isFloatingType(result_type({start, end, step}));
  const ScalarType dtype = is_whole && !options.has_dtype() ? kInt64 : options.dtype();
  check_not_bool(dtype);
  const int64_t count = range_length(start, end, step, is_whole);
  check_new(count, options);
  return finish_new(iota(count, start, step, options.dtype(dtype)), options);
}

Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps, TensorOptions options) {
  TARRY_FACTORY("linspace", options);
  check_new(steps, options);
  check_not_bool(options.dtype());
  const double first = start.toDouble();
  const double last = end.toDouble();
  const double step = steps > 1 ? (last - first) / static_cast<double>(steps - 1) : 0;
  // Each half counts from its own end, so that both ends are exact.
  const Tensor i = iota(steps, 0, 1, options.dtype(kFloat64));
  const Tensor values = where(i < (steps + 1) / 2, first + i * step, last - (steps - 1 - i) * step);
  return finish_new(values.to(options.dtype()), options);
}

Tensor logspace(const Scalar& start, const Scalar& end, int64_t steps, double base,
                TensorOptions options) {
  TARRY_FACTORY("logspace", options);
  check_not_bool(options.dtype());
  const Tensor exponents =
      linspace(start, end, steps, TensorOptions(kFloat64).device(options.device()));
  return finish_new(pow(base, exponents).to(options.dtype()), options);
}

Tensor range(const Scalar& start, const Scalar& end, TensorOptions options) {
  TARRY_FACTORY("range", options);
  return range(start, end, 1, options);
}

Tensor range(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options) {
  TARRY_FACTORY("range", options);
  check_not_bool(options.dtype());
  const int64_t count = static_cast<int64_t>(steps_between(start, end, step)) + 1;
  check_new(count, options);
  return finish_new(iota(count, start, step, options), options);
}

Tensor eye(int64_t n, TensorOptions options) {
  TARRY_FACTORY("eye", options);
  return eye(n, n, options);
}

Tensor eye(int64_t n, int64_t m, TensorOptions options) {
  TARRY_FACTORY("eye", options);
  check_new({n, m}, options);
  const Device device = options.device();
  return finish_new((arange(n, device).unsqueeze(1) == arange(m, device)).to(options.dtype()),
                    options);
}

Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options) {
  TARRY_CALL("from_blob");
  return from_blob(data, sizes, std::function<void(void*)>(), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  TARRY_CALL("from_blob");
  return from_blob(data, sizes, strides, nullptr, options);
}

Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options) {
  TARRY_CALL("from_blob");
  check_blob(sizes, options);
  return from_blob(data, sizes, ir::dense_strides(sizes), std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options) {
  TARRY_CALL("from_blob");
  check_blob(sizes, options);
  check_strides(sizes, strides);
  const int64_t extent = ir::extent(sizes, strides);
  if (data == nullptr && extent > 0) fail(call_name(), "the address is null");
  if (options.requires_grad()) check_real(options.dtype());  // Before the deleter is taken on.

  HostMemory memory{static_cast<std::byte*>(data), nullptr};
  if (deleter) memory.owner = std::shared_ptr<void>(data, std::move(deleter));
  Array array{wrap(options.dtype(), extent, std::move(memory)), DimVector(sizes),
              DimVector(strides)};
  return make_tensor(std::move(array)).requires_grad_(options.requires_grad());
}

}  // namespace tarry
