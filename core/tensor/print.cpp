#include <tarry/print.h>

#include <cmath>
#include <ostream>

#include "core/record/call.h"
#include "ir/fail.h"
#include "ir/type.h"

namespace tarry {
namespace {

// One notation for all of a tensor's reals: the shortest that keeps them readable.
std::vector<std::string> format_reals(const std::vector<double>& values) {
  bool whole = true;
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    whole = whole && value == std::trunc(value);
    largest = std::max(largest, std::abs(value));
  }
  const bool scientific = whole ? largest >= 1e9 : largest >= 1e5 || largest < 1e-2;
  std::vector<std::string> cells;
  cells.reserve(values.size());
  for (const double value : values) {
    if (std::isnan(value)) {
      cells.emplace_back("nan");
    } else {
      cells.push_back(scientific ? fmt::format("{:.4e}", value)
                                 : fmt::format("{:.{}f}", value, whole ? 0 : 4));
    }
  }
  return cells;
}

std::vector<std::string> format_elements(const Tensor& tensor) {
  if (tensor.is_floating_point()) return format_reals(tensor.to_vector<double>());
  std::vector<std::string> cells;
  for (const int64_t value : tensor.to_vector<int64_t>()) cells.push_back(std::to_string(value));
  return cells;
}

// "(1,2,.,.) =": the position, counted from one, of a matrix within a larger tensor.
std::string matrix_heading(IntArrayRef sizes, int64_t matrix) {
  std::string heading = ".,.) =\n";
  for (size_t dim = sizes.size() - 2; dim-- > 0;) {
    heading.insert(0, std::to_string(matrix % sizes[dim] + 1) + ",");
    matrix /= sizes[dim];
  }
  return "(" + heading;
}

std::string format_body(const Tensor& tensor) {
  const std::vector<std::string> cells = format_elements(tensor);
  if (tensor.dim() == 0) return cells[0] + "\n";
  size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, cell.size());

  const int64_t columns = tensor.dim() > 1 ? tensor.size(-1) : 1;
  const int64_t per_matrix = tensor.dim() > 2 ? columns * tensor.size(-2) : 0;
  std::string text;
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    if (per_matrix > 0 && i % per_matrix == 0) {
      text += (i > 0 ? "\n" : "") + matrix_heading(tensor.sizes(), i / per_matrix);
    }
    text += fmt::format("{}{:>{}}", i % columns == 0 ? " " : "  ", cells[i], width);
    if ((i + 1) % columns == 0) text += '\n';
  }
  return text;
}

}  // namespace

const char* toString(ScalarType dtype) {
  switch (dtype) {
    case kBool: return "Bool";
    case kUInt8: return "Byte";
    case kInt32: return "Int";
    case kInt64: return "Long";
    case kFloat16: return "Half";
    case kBFloat16: return "BFloat16";
    case kFloat32: return "Float";
    case kFloat64: break;
  }
  return "Double";
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  TARRY_CALL("print");
  if (!tensor.defined()) return out << "[ Tensor (undefined) ]";
  std::string sizes;
  for (const int64_t size : tensor.sizes()) {
    sizes += (sizes.empty() ? "" : ",") + std::to_string(size);
  }
  const char* device = tensor.is_cuda() ? "CUDA" : "CPU";
  return out << format_body(tensor) << "[ " << device << tensor.dtype() << "Type{" << sizes
             << "} ]";
}

std::ostream& operator<<(std::ostream& out, IntArrayRef list) { return out << ir::to_string(list); }

std::ostream& operator<<(std::ostream& out, const Scalar& number) {
  if (number.isBoolean()) return out << (number.toBool() ? "true" : "false");
  return number.isFloatingPoint() ? out << number.toDouble() : out << number.toLong();
}

std::ostream& operator<<(std::ostream& out, ScalarType dtype) { return out << toString(dtype); }

std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

}  // namespace tarry
