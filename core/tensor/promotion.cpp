#include "core/tensor/promotion.h"

#include <cmath>

#include "core/record/call.h"
#include "ir/fail.h"

namespace tarry {
namespace {

int category(ScalarType dtype) {
  if (isFloatingType(dtype)) return 2;
  return dtype == kBool ? 0 : 1;
}

bool fits(const Scalar& value, ScalarType dtype) {
  const double real = value.toDouble();
  switch (dtype) {
    case kUInt8: return real >= (value.isFloatingPoint() ? 0 : -255) && real <= 255;
    case kInt8: return real >= -0x1p7 && real < 0x1p7;
    case kInt16: return real >= -0x1p15 && real < 0x1p15;
    case kInt32: return real >= -0x1p31 && real < 0x1p31;
    case kInt64: return !value.isFloatingPoint() || (real >= -0x1p63 && real < 0x1p63);
    case kFloat16: return !std::isfinite(real) || std::abs(real) <= 65504;
    case kBFloat16: return !std::isfinite(real) || std::abs(real) <= 0x1.fep127;
    case kFloat32: return !std::isfinite(real) || std::abs(real) <= 0x1.fffffep127;
    default: return true;
  }
}

}  // namespace

ScalarType promote_types(ScalarType a, ScalarType b) {
  if (a == b) return a;
  if (category(a) != category(b)) return category(a) > category(b) ? a : b;
  // Of f16 and bf16, or of u8 and i8, neither holds the other's values.
  if (elementSize(a) == elementSize(b)) return isFloatingType(a) ? kFloat32 : kInt16;
  return elementSize(a) > elementSize(b) ? a : b;
}

bool can_cast(ScalarType from, ScalarType to) { return category(from) <= category(to); }

ScalarType core::result_type(Operands operands) {
  // Everything promotes over bool, so it also stands for "none of this kind".
  ScalarType dimensioned = kBool;
  ScalarType zero_dim = kBool;
  ScalarType number = kBool;
  for (const Operand& operand : operands) {
    if (operand.is_tensor()) {
      const Array& array = array_of(operand.tensor());
      ScalarType& kind = array.sizes.empty() ? zero_dim : dimensioned;
      kind = promote_types(kind, array.dtype());
    } else {
      const Scalar& scalar = operand.scalar();
      number = promote_types(number, scalar.type());
    }
  }
  const ScalarType tensors = category(zero_dim) > category(dimensioned) ? zero_dim : dimensioned;
  if (category(number) <= category(tensors)) return tensors;
  return number == kFloat64 ? get_default_dtype() : number;
}

void core::check_fits(const Scalar& value, ScalarType dtype) {
  if (!fits(value, dtype)) {
    fail(call_name(), "{} cannot be converted to {} without overflow", value.toDouble(),
         ir::name_of(dtype));
  }
}

}  // namespace tarry
