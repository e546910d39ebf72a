#include "core/optim/fields.h"

#include <tarry/pointwise.h>
#include <tarry/reductions.h>

#include <algorithm>

#include "core/ops/compose.h"

namespace tarry::optim::detail {

IValue encode(const Betas& betas) {
  return ivalue::Tuple::create(GenericList{std::get<0>(betas), std::get<1>(betas)});
}

IValue encode(const Tensors& tensors) { return std::vector(tensors.begin(), tensors.end()); }

void decode(const IValue& saved, Betas& betas) {
  const GenericList& pair = saved.toTupleRef().elements();
  if (pair.size() != 2) throw Error(fmt::format("it has {} numbers, and not 2", pair.size()));
  betas = {pair[0].toDouble(), pair[1].toDouble()};
}

void decode(const IValue& saved, Tensors& tensors) {
  const std::vector<Tensor> list = saved.toTensorVector();
  tensors.assign(list.begin(), list.end());
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() ? equal(a, b) : a.defined() == b.defined();
}

bool are_equal(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, [](const Tensor& x, const Tensor& y) { return are_equal(x, y); });
}

void write_field(serialize::OutputArchive& archive, const char* name, const IValue& value) {
  if (!value.isTensor() || value.toTensor().defined()) archive.write(name, value);
}

void read_field(serialize::InputArchive& archive, const char* name, bool is_required,
                const std::function<void(const IValue&)>& take) {
  IValue saved;
  if (!archive.try_read(name, saved)) {
    if (!is_required) return;
    fail(core::call_name(), "the archive has no \"{}\", so it is of another optimizer", name);
  }
  try {
    take(saved);
  } catch (const Error& error) {
    fail(core::call_name(), "the archive's \"{}\" is of the wrong type: {}", name, error.what());
  }
}

void check_field(const char* name, const Tensor& value, IntArrayRef sizes,
                 const Tensor& parameter) {
  if (!value.defined() || (value.sizes() == sizes && value.dtype() == parameter.dtype())) return;
  fail(core::call_name(), "the archive's \"{}\" is {}, but its parameter here needs {}", name,
       core::describe(value), ir::to_string({parameter.dtype(), DimVector(sizes)}));
}

void check_field(const char* name, int64_t value, IntArrayRef /*sizes*/,
                 const Tensor& /*parameter*/) {
  if (value >= 0 && value < INT64_MAX / 2) return;
  fail(core::call_name(), "the archive's \"{}\" is {}, which is no count of steps", name, value);
}

}  // namespace tarry::optim::detail
