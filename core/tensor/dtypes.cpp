#include <tarry/dtypes.h>

#include <atomic>

#include "ir/fail.h"
#include "ir/type.h"

namespace tarry {
namespace {

constinit std::atomic<ScalarType> default_dtype = kFloat32;

}  // namespace

std::string_view TypeMeta::name() const {
  switch (type_) {
    case kBool: return "bool";
    case kUInt8: return "unsigned char";
    case kInt8: return "signed char";
    case kInt16: return "short int";
    case kInt32: return "int";
    case kInt64: return "long int";
    case kFloat16: return "c10::Half";
    case kBFloat16: return "c10::BFloat16";
    case kFloat32: return "float";
    case kFloat64: break;
  }
  return "double";
}

void set_default_dtype(ScalarType dtype) {
  if (!isFloatingType(dtype)) {
    fail("set_default_dtype", "needs a floating-point dtype, but got {}", ir::name_of(dtype));
  }
  default_dtype.store(dtype, std::memory_order_relaxed);
}

TypeMeta get_default_dtype() { return TypeMeta(default_dtype.load(std::memory_order_relaxed)); }

}  // namespace tarry
