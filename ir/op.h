// What the compiler knows about an op. Printing, parsing, hashing and verifying all derive from it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace tarry::ir {

enum class OpKind : uint8_t {
  kPointwise,   // A row of ops/pointwise.def; may be fused.
  kKernel,      // Any other computation.
  kCollective,  // The start of a collective. Only a wait may use its results.
  kMarker,      // Orders other nodes and computes nothing: wait, fence and early.
};

enum OpTraits : uint8_t {
  kPure = 0,
  // Result 0 lives in operand 0's memory. The planner copies the operand if it is still needed.
  kInPlace = 1,
  // May find a bad index at run time, so it runs even if nobody wants its result.
  kChecksIndices = 2,
  // A backend::UserOp.
  kUserDefined = 4,
};

// The dtypes on which a pointwise op computes.
enum class Domain : uint8_t {
  kAny,
  kNumber,  // All but bool.
  kReal,    // f16, bf16, f32 and f64.
  kBits,    // Integers and bool.
};

// How a pointwise op's result dtype follows from its operands'.
enum class Yields : uint8_t {
  kSame,
  kBool,
  kSelected,  // Operand 0 is a bool condition; the others and the result share a dtype.
  kDeclared,
};

struct PointwiseDef {
  int arity = 0;
  Domain domain = Domain::kAny;
  Yields yields = Yields::kSame;
  std::string_view expression = {};
};

// Attributes are integers that are fixed in a plan. Anything that may change from step to step
// is a scalar operand instead.
using Attrs = SmallVector<int64_t, 4>;

struct AttrDef {
  std::string_view name;
  bool is_list = false;                    // Takes all remaining integers, so it comes last.
  std::optional<int64_t> fallback = {};    // Left out of the text form when it has this value.
  ArrayRef<std::string_view> labels = {};  // Names for the values 0, 1, ...
};

struct OperandType {
  bool is_scalar = false;
  ScalarType dtype = kFloat32;
  IntArrayRef shape = {};  // As seen through the operand's view.
};

struct OpDef;

struct OpCall {
  const OpDef& op;
  ArrayRef<OperandType> operands;
  IntArrayRef attrs;
  // Result types stated by the caller, for ops whose operands do not settle them.
  ArrayRef<Type> declared;
};

// Appends the result types, or throws an Error that names the op and the values.
using ShapeRule = void (*)(const OpCall& call, std::vector<Type>& results);

// Ops are compared by address.
struct OpDef {
  std::string_view name;
  OpKind kind;
  ShapeRule rule;
  uint8_t traits = kPure;
  ArrayRef<AttrDef> attrs = {};
  PointwiseDef pointwise = {};

  bool has(OpTraits trait) const { return (traits & trait) != 0; }
};

// Checks the number of attributes, then applies the op's rule. Replaces `results`.
void infer(const OpCall& call, std::vector<Type>& results);

}  // namespace tarry::ir
