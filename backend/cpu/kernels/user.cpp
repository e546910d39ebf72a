#include "backend/cpu/kernels/kernels.h"
#include "backend/user_op.h"

namespace tarry::backend::cpu {

void build_user_op(KernelBuilder& builder) {
  std::vector<Array> operands(builder.node().operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Array given = builder.operand(i);
    operands[i] = given.is_dense() ? given : builder.temporary(given.dtype, given.sizes);
    if (!given.is_dense()) add_cast(builder, given, operands[i]);
  }
  std::vector<Array> results(builder.node().results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = builder.result(i);

  builder.add([=, op = UserOp::of(*builder.node().op)](const Launch& launch) {
    const UserArguments arguments(operands, results, launch.frame,
                                  [&](const Array& array) { return launch.data(array); });
    op->run_on_cpu(arguments.call(), *launch.bad_index);
  });
}

}  // namespace tarry::backend::cpu
