// Every compute op against its reference loop. op_case.h says how to add a case.
#include <gtest/gtest.h>

#include "ir/fused_reduce.h"
#include "tests/backend/ops/harness/op_case.h"

namespace tarry::backend {
namespace {

std::vector<std::string> compute_ops() {
  std::vector<std::string> found;
  for (const ir::OpDef* op : ir::builtin_ops()) {
    const bool computes = op->kind == ir::OpKind::kPointwise || op->kind == ir::OpKind::kKernel;
    // A fused node has no meaning of its own, and `empty` has no values: see graphs_test.cpp.
    if (computes && !ir::has_body(*op) && op != &ops::empty) found.emplace_back(op->name);
  }
  return found;
}

class Op : public testing::TestWithParam<std::string> {};

TEST_P(Op, MatchesItsReference) {
  std::vector<OpCase> cases;
  for (const auto add : {add_pointwise_cases, add_generator_cases, add_reduction_cases,
                         add_indexing_cases, add_product_cases, add_window_cases, add_row_cases}) {
    add(cases);
  }
  std::erase_if(cases, [](const OpCase& op_case) { return op_case.op->name != GetParam(); });
  ASSERT_FALSE(cases.empty()) << GetParam() << " has no test case";
  for (size_t i = 0; i < cases.size() && !HasFailure(); ++i) check(cases[i]);
}

INSTANTIATE_TEST_SUITE_P(Builtin, Op, testing::ValuesIn(compute_ops()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tarry::backend
