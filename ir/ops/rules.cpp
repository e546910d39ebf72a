#include "ir/ops/rules.h"

namespace tarry::ir {

void expect_operands(const OpCall& call, std::string_view kinds) {
  if (call.operands.size() != kinds.size()) {
    fail(call.op.name, "takes {} operands, but got {}", kinds.size(), call.operands.size());
  }
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (call.operands[i].is_scalar != (kinds[i] == 's')) {
      fail(call.op.name, "operand {} must be a {}", i, kinds[i] == 's' ? "scalar" : "tensor");
    }
  }
}

void expect_type(const OpCall& call, size_t operand, const Type& expected) {
  const OperandType& actual = call.operands[operand];
  if (actual.dtype != expected.dtype || !actual.shape.equals(expected.shape)) {
    fail(call.op.name, "operand {} is {}, but must be {}", operand, to_string(type_of(actual)),
         to_string(expected));
  }
}

void expect_domain(const OpCall& call, Domain domain, ScalarType dtype) {
  if (!in_domain(domain, dtype)) fail(call.op.name, "is not defined for {}", name_of(dtype));
}

void expect_dims_at_least(const OpCall& call, size_t operand, size_t dims) {
  if (call.operands[operand].shape.size() < dims) {
    fail(call.op.name, "operand {} is {}, but needs at least {} dimensions", operand,
         to_string(type_of(call.operands[operand])), dims);
  }
}

size_t checked_dim(const OpCall& call, int64_t dim, IntArrayRef shape) {
  if (dim < 0 || dim >= static_cast<int64_t>(shape.size())) {
    fail(call.op.name, "dim {} is out of range for shape {}", dim, to_string(shape));
  }
  return static_cast<size_t>(dim);
}

const Type& the_declared_type(const OpCall& call) {
  if (call.declared.size() != 1) fail(call.op.name, "needs its one result type to be stated");
  return call.declared[0];
}

}  // namespace tarry::ir
