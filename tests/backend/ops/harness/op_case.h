// The harness for single ops. To test a new op, add a case to one of the *_cases.cpp files:
//
//   {.op = &ops::softmax, .arguments = {tensor({3, 17})}, .reference = softmax}
//
// It is run for every dtype that the op's rule admits, with dense, transposed, sliced and broadcast
// operands, on each device that on_every_device() gives.
#pragma once

#include <optional>

#include "ir/ops/ops.h"
#include "tests/backend/ops/harness/machine.h"

namespace tarry::backend {

namespace ops = ir::ops;

// An operand or result as a reference sees it: dense and exact. A scalar has no dimensions.
struct Values {
  ScalarType dtype = kFloat64;
  DimVector sizes;
  Numbers data;

  int64_t numel() const { return std::ssize(data); }
  int64_t offset(IntArrayRef position) const;
  DimVector position(int64_t offset) const;
};

struct Call {
  std::vector<Values> operands;
  ir::Attrs attrs;
  std::vector<Values> results;        // Zeros, for the reference to fill in.
  std::vector<BadIndex> bad_indices;  // In the order met.

  void check_index(int64_t index, int64_t size) {
    if (index < 0 || index >= size) bad_indices.push_back({true, index, size});
  }
};

struct Argument {
  enum Kind : uint8_t { kTensor, kWideTensor, kScalar };

  Kind kind = kTensor;
  DimVector sizes = {};
  std::optional<ScalarType> dtype = {};  // If not the one under test.
  Number low = -4;
  Number high = 4;
  // If set, gives the elements for a dtype, which repeat as needed. Otherwise they are random.
  std::function<Numbers(ScalarType)> elements = {};
  Scalar scalar = {};
};

inline Argument tensor(const DimVector& sizes, Number low = -4, Number high = 4) {
  return {.sizes = sizes, .low = low, .high = high};
}
inline Argument tensor_of(const DimVector& sizes, const Numbers& elements) {
  return {.sizes = sizes, .elements = [elements](ScalarType) { return elements; }};
}
inline Argument wide_tensor(const DimVector& sizes, Number low = -4, Number high = 4) {
  return {.kind = Argument::kWideTensor, .sizes = sizes, .low = low, .high = high};
}
inline Argument indices(const DimVector& sizes, int64_t low, int64_t high) {
  return {.sizes = sizes, .dtype = kInt64, .low = Number(low), .high = Number(high)};
}
inline Argument scalar(Scalar value) { return {.kind = Argument::kScalar, .scalar = value}; }

// What tests_sample() keeps of a case.
enum class Sample : uint8_t {
  kAll,
  kOneDtype,     // Every layout, in f32 or else in the last dtype that the case runs in.
  kDenseDtypes,  // That, and dense operands in the other dtypes.
};

struct OpCase {
  const ir::OpDef* op = nullptr;
  std::vector<Argument> arguments = {};
  ir::Attrs attrs = {};
  std::function<void(Call&)> reference = {};

  // The result's type, for an op that needs it stated. The dtype defaults to the one under test.
  std::optional<DimVector> declared_shape = {};
  std::optional<ScalarType> declared_dtype = {};

  // The error allowed before the final rounding, in epsilons of the dtype computed in. It is
  // relative to each element for a pointwise op, and otherwise to the result's largest or to 1.
  double tolerance = 0;
  std::vector<ScalarType> only_dtypes = {};  // Keeps a large case quick.
  // Replaces `tolerance` for what a GPU computes in f32, where CUDA documents a wider bound.
  std::optional<double> gpu_f32_tolerance = {};
  Sample sample = Sample::kAll;
};

void add_pointwise_cases(std::vector<OpCase>& cases);
void add_generator_cases(std::vector<OpCase>& cases);
void add_reduction_cases(std::vector<OpCase>& cases);
void add_indexing_cases(std::vector<OpCase>& cases);
void add_product_cases(std::vector<OpCase>& cases);
void add_window_cases(std::vector<OpCase>& cases);
void add_row_cases(std::vector<OpCase>& cases);

// Fails the current test if the kernel and the reference disagree.
void check(const OpCase& op_case);

}  // namespace tarry::backend
