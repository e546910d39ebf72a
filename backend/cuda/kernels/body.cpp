#include "backend/cuda/kernels/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tarry::backend::cuda {
namespace {

// An expression of pointwise.def, with `arguments` in place of a, b and c.
std::string substitute(std::string_view expression, const std::vector<std::string>& arguments) {
  if (expression == "a") return arguments[0];  // A copy keeps every bit, even of a NaN.
  const auto is_in_word = [&](size_t at) {
    return at < expression.size() && (std::isalnum(expression[at]) != 0 || expression[at] == '_');
  };
  std::string text;
  for (size_t at = 0; at < expression.size(); ++at) {
    const auto argument = static_cast<size_t>(expression[at] - 'a');
    if (argument < arguments.size() && !is_in_word(at - 1) && !is_in_word(at + 1)) {
      text += fmt::format("lift({})", arguments[argument]);
    } else {
      text += expression[at];
    }
  }
  return text;
}

}  // namespace

class Body::Writer {
 public:
  Writer(Body& body, const std::vector<Array>& operands) : body_(body) {
    if (body.layout_) {
      members_ = fmt::format("  {} layout;\n", body.layout_->type());
      before_ = "    const auto offsets = layout.locate(at);\n";
    }
    for (const Array& operand : operands) {
      registers_.push_back(operand.is_scalar() ? Register{.scalar = operand.operand.scalar}
                                               : Register{load(), operand.dtype});
    }
  }

  std::string write(const ir::Fusion& fusion) && {
    for (const ir::Fusion::Instruction& instruction : fusion.instructions) compute(instruction);
    for (size_t i = 0; i < fusion.results.size(); ++i) yield(i, registers_[fusion.results[i]]);
    for (size_t i = 0; i < body_.numbers_.size(); ++i) {
      members_ += fmt::format("  alignas(8) {} s{};\n", ir::name_of(body_.numbers_[i].dtype), i);
    }
    constexpr std::string_view kText = R"(#include "arithmetic.cuh"
#include "layout.cuh"

struct Body {{
{}
  static constexpr int kWidth = {};

  template <int kCount>
  __device__ auto run(i64 at) const {{
{}{}#pragma unroll
    for (int i = 0; i < kCount; ++i) {{
{}    }}
{}  }}
}};
)";
    return fmt::format(kText, members_, body_.width_, dense_loads_, before_, loop_, after_);
  }

 private:
  struct Register {
    std::string text = {};
    ScalarType dtype = kFloat32;
    int32_t scalar = ir::kNone;
  };

  // Declares the next tensor, and returns what load() or store() needs to reach it.
  std::pair<std::string, std::string> address_and_step(const std::string& name) {
    const Tensor& tensor = body_.tensors_[next_tensor_++];
    members_ += fmt::format("  {}{}* {};\n", tensor.is_result ? "" : "const ",
                            ir::name_of(tensor.array.dtype), name);
    if (tensor.access == Access::kUniform) return {name, ""};
    if (tensor.access == Access::kDense) return {name + " + at", ""};
    const size_t array = next_strided_++;
    return {fmt::format("{} + offsets.of[{}]", name, array),
            fmt::format(", layout.step({})", array)};
  }

  // Dense loads go first, so that they are in flight while strided ones are worked out.
  std::string load() {
    const size_t index = next_tensor_;
    const Access access = body_.tensors_[index].access;
    const bool is_uniform = access == Access::kUniform;
    const auto [address, step] = address_and_step(fmt::format("x{}", index));
    (access == Access::kStrided ? before_ : dense_loads_) +=
        fmt::format("    const auto in{} = load<{}>({}{});\n", index, is_uniform ? "1" : "kCount",
                    address, step);
    return fmt::format("in{}.elements[{}]", index, is_uniform ? "0" : "i");
  }

  std::string text_of(const Register& argument, ScalarType dtype) {
    if (argument.scalar == ir::kNone) return argument.text;
    std::vector<Number>& numbers = body_.numbers_;
    const Number number{argument.scalar, ir::wide(dtype)};
    const auto index = std::ranges::find(numbers, number) - numbers.begin();
    if (index == std::ssize(numbers)) numbers.push_back(number);
    return fmt::format("s{}", index);
  }

  void compute(const ir::Fusion::Instruction& instruction) {
    const ir::PointwiseDef& def = instruction.op->pointwise;
    const auto used = ArrayRef(instruction.arguments).slice(0, def.arity);
    ScalarType dtype = instruction.dtype;  // That of the scalars: the tensors', bar a condition.
    for (const int32_t argument : used.slice(def.yields == ir::Yields::kSelected ? 1 : 0)) {
      if (registers_[argument].scalar == ir::kNone) dtype = registers_[argument].dtype;
    }
    std::vector<std::string> arguments;
    for (const int32_t argument : used) arguments.push_back(text_of(registers_[argument], dtype));
    const std::string name = fmt::format("r{}", registers_.size());
    loop_ +=
        fmt::format("      const {0} {1} = convert<{0}>({2});\n", ir::name_of(instruction.dtype),
                    name, substitute(def.expression, arguments));
    registers_.push_back({name, instruction.dtype});
  }

  void yield(size_t index, const Register& result) {
    before_ += fmt::format("    Pack<{}, kCount> out{};\n", ir::name_of(result.dtype), index);
    loop_ += fmt::format("      out{}.elements[i] = {};\n", index, result.text);
    if (next_tensor_ == body_.tensors_.size()) {
      after_ = fmt::format("    return out{};\n", index);
    } else {
      const auto [address, step] = address_and_step(fmt::format("y{}", index));
      after_ += fmt::format("    store({}, out{}{});\n", address, index, step);
    }
  }

  Body& body_;
  std::vector<Register> registers_;
  size_t next_tensor_ = 0;
  size_t next_strided_ = 0;
  std::string members_;
  std::string dense_loads_;
  std::string before_;
  std::string loop_;
  std::string after_;
};

Body::Body(const ir::Fusion& fusion, const std::vector<Array>& operands,
           const std::vector<Array>& results, int width)
    : width_(width) {
  for (const Array& operand : operands) {
    if (!operand.is_scalar()) add_tensor(operand, false);
  }
  for (const Array& result : results) add_tensor(result, true);
  std::vector<DimVector> strides;
  for (const Tensor& tensor : tensors_) {
    if (tensor.access == Access::kStrided) strides.push_back(tensor.array.strides);
  }
  if (!strides.empty()) layout_.emplace(tensors_[0].array.sizes, strides);
  source_ = Writer(*this, operands).write(fusion);
}

void Body::add_tensor(const Array& array, bool is_result) {
  const int64_t extent = ir::extent(array.sizes, array.strides);
  Access access = extent == 1 && !is_result ? Access::kUniform : Access::kStrided;
  if (extent == 0 || array.is_dense()) access = Access::kDense;
  tensors_.push_back(
      {array, access, is_result, extent * static_cast<int64_t>(elementSize(array.dtype))});
}

size_t Body::member_words() const {
  return (layout_ ? layout_->words().all().size() : 0) + tensors_.size() + numbers_.size();
}

bool Body::can_pack(const Launch& launch) const {
  if (layout_ && layout_->row_length() % width_ != 0) return false;
  return std::ranges::all_of(tensors_, [&](const Tensor& tensor) {
    const size_t alignment = std::min<size_t>(16, width_ * elementSize(tensor.array.dtype));
    return tensor.access != Access::kDense ||
           (reinterpret_cast<uintptr_t>(launch.address(tensor.array)) & (alignment - 1)) == 0;
  });
}

void Body::add_members(const Launch& launch, Words& words) const {
  if (layout_) words.append(layout_->words());
  for (const Tensor& tensor : tensors_) words.add(launch.address(tensor.array));
  for (const Number& number : numbers_) {
    const Scalar& scalar = launch.frame.scalars[number.scalar];
    visit_scalar_type(number.dtype, [&]<typename T>(T) { words.add(scalar.to<T>()); });
  }
}

void Body::list_ranges(const Launch& launch, Ranges& reads, Ranges& writes) const {
  for (size_t i = tensors_.size(); i-- > 0;) {  // Results first.
    const Tensor& tensor = tensors_[i];
    const auto begin = reinterpret_cast<uintptr_t>(launch.address(tensor.array));
    const AddressRange range{begin, begin + tensor.bytes};
    const bool is_covered = std::ranges::any_of(writes, [&](AddressRange written) {
      return written.begin <= range.begin && range.end <= written.end;
    });
    if (!is_covered) (tensor.is_result ? writes : reads).push_back(range);
  }
}

}  // namespace tarry::backend::cuda
