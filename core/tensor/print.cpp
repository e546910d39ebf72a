// Prints as LibTorch does, to the character, odd spacing included: people compare logs.
#include <tarry/print.h>

#include <cmath>
#include <iostream>
#include <ostream>

#include "core/record/call.h"
#include "ir/fail.h"
#include "ir/type.h"

namespace tarry {
namespace {

constexpr int64_t kLineWidth = 80;

// How all of a tensor's elements are written.
struct Notation {
  enum Style { kGeneral, kFixed, kScientific };

  Style style;
  int width;
  double scale = 1;  // A common factor, which has a line of its own.

  std::string cell(double value) const {
    value = std::isnan(value) ? std::abs(value) : value / scale;
    if (style == kGeneral) return fmt::format("{:>{}g}", value, width);
    if (style == kFixed) return fmt::format("{:>{}.4f}", value, width);
    return fmt::format("{:>{}.4e}", value, width);
  }
  std::string scale_line() const { return scale != 1 ? fmt::format("{:g} *\n", scale) : ""; }
};

// Those before the point. 0.5 has none, and 0.05 has -1.
int digits_of(double magnitude) {
  return magnitude == 0 ? 1 : static_cast<int>(std::floor(std::log10(magnitude))) + 1;
}

Notation notation_for(const std::vector<double>& values) {
  bool are_whole = true;
  double smallest = HUGE_VAL;
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    are_whole = are_whole && value == std::trunc(value);
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const int most = digits_of(largest);
  if (are_whole) {
    return most > 9 ? Notation{Notation::kScientific, 11} : Notation{Notation::kGeneral, most + 1};
  }
  const int fewest = digits_of(smallest);
  if (most - fewest > 4) {
    return {Notation::kScientific, std::max(std::abs(most), std::abs(fewest)) > 99 ? 12 : 11};
  }
  if (most > 5 || most < 0) return {Notation::kFixed, 7, std::pow(10, most - 1)};
  return {Notation::kFixed, std::max(most, 1) + 6};
}

std::string format_column(const std::vector<double>& values) {
  const Notation notation = notation_for(values);
  std::string text = notation.scale_line();
  for (const double value : values) text += notation.cell(value) + '\n';
  return text;
}

// In blocks of as many columns as fit on a line.
std::string format_matrix(const std::vector<double>& values, int64_t columns,
                          const std::string& indent) {
  const Notation notation = notation_for(values);
  const int64_t per_line = (kLineWidth - std::ssize(indent)) / (notation.width + 1);
  std::string text;
  for (int64_t first = 0; first < columns; first += per_line) {
    const int64_t end = std::min(first + per_line, columns);
    if (first > 0) text += '\n';
    if (columns > per_line) text += fmt::format("Columns {} to {}{}", first + 1, end, indent);
    if (notation.scale != 1) text += notation.scale_line() + indent;
    for (int64_t row = 0; row < std::ssize(values); row += columns) {
      if (row > 0) text += notation.scale != 1 ? indent + ' ' : indent;
      for (int64_t at = first; at < end; ++at) {
        text += notation.cell(values[row + at]) + (at + 1 < end ? ' ' : '\n');
      }
    }
  }
  return text;
}

// Each under its position, counted from one. The first coordinate runs fastest.
std::string format_matrices(const std::vector<double>& values, IntArrayRef sizes) {
  const IntArrayRef batch = sizes.slice(0, sizes.size() - 2);
  const DimVector strides = ir::dense_strides(sizes);
  std::string text;
  for (int64_t turn = 0; turn < ir::numel(batch); ++turn) {
    text += turn > 0 ? "\n(" : "(";
    auto first = values.begin();
    int64_t rest = turn;
    for (size_t dim = 0; dim < batch.size(); rest /= batch[dim++]) {
      text += fmt::format("{},", rest % batch[dim] + 1);
      first += rest % batch[dim] * strides[dim];
    }
    const std::vector<double> matrix(first, first + strides[batch.size() - 1]);
    text += ".,.) = \n" + format_matrix(matrix, sizes.back(), " ");
  }
  return text;
}

std::string format_body(const Tensor& tensor) {
  const std::vector<double> values = tensor.to_vector<double>();
  if (values.empty()) return "";
  switch (tensor.dim()) {
    case 0: return fmt::format("{}\n", std::isnan(values[0]) ? std::abs(values[0]) : values[0]);
    case 1: return format_column(values);
    case 2: return format_matrix(values, tensor.size(1), "");
    default: return format_matrices(values, tensor.sizes());
  }
}

}  // namespace

const char* toString(ScalarType dtype) {
  switch (dtype) {
    case kBool: return "Bool";
    case kUInt8: return "Byte";
    case kInt8: return "Char";
    case kInt16: return "Short";
    case kInt32: return "Int";
    case kInt64: return "Long";
    case kFloat16: return "Half";
    case kBFloat16: return "BFloat16";
    case kFloat32: return "Float";
    case kFloat64: break;
  }
  return "Double";
}

std::string Tensor::toString() const {
  if (!defined()) return "UndefinedType";
  return fmt::format("{}{}Type", is_cuda() ? "CUDA" : "CPU", tarry::toString(scalar_type()));
}

void Tensor::print() const {
  const std::string text =
      defined() ? toString() + " " + ir::to_string(sizes()) : "UndefinedTensor";
  std::cerr << "[" + text + "]\n";
}

void print(const Tensor& tensor) {
  TARRY_CALL("print");
  std::cout << tensor;
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  TARRY_CALL("print");
  if (!tensor.defined()) return out << "[ Tensor (undefined) ]";
  std::string sizes;
  for (const int64_t size : tensor.sizes()) {
    sizes += (sizes.empty() ? "" : ",") + std::to_string(size);
  }
  return out << format_body(tensor) << "[ " << tensor.toString() << "{" << sizes << "} ]";
}

std::ostream& operator<<(std::ostream& out, const Scalar& number) {
  if (number.isBoolean()) return out << (number.toBool() ? "true" : "false");
  return number.isFloatingPoint() ? out << number.toDouble() : out << number.toLong();
}

std::ostream& operator<<(std::ostream& out, ScalarType dtype) { return out << toString(dtype); }
std::ostream& operator<<(std::ostream& out, TypeMeta dtype) { return out << dtype.name(); }
std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }
std::ostream& operator<<(std::ostream& out, DeviceType type) { return out << Device(type); }
std::ostream& operator<<(std::ostream& out, Layout /*strided*/) { return out << "Strided"; }

std::ostream& operator<<(std::ostream& out, MemoryFormat format) {
  constexpr std::array kNames = {"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};
  return out << kNames.at(static_cast<size_t>(format));
}

std::ostream& operator<<(std::ostream& out, const TensorOptions& options) {
  out << "TensorOptions(dtype=" << options.dtype() << (options.has_dtype() ? "" : " (default)")
      << ", device=" << options.device() << (options.has_device() ? "" : " (default)")
      << ", layout=Strided" << (options.has_layout() ? "" : " (default)")
      << ", requires_grad=" << (options.requires_grad() ? "true" : "false (default)")
      << ", pinned_memory=false (default), memory_format=";
  if (!options.memory_format_opt()) return out << "(nullopt))";
  return out << *options.memory_format_opt() << ")";
}

}  // namespace tarry
