#include "backend/cuda/kernels/kernels.h"
#include "backend/user_op.h"

namespace tarry::backend::cuda {

void build_user_op(KernelBuilder& builder) {
  std::vector<Array> operands = operands_of(builder);
  for (Array& operand : operands) operand = dense(builder, operand);
  std::vector<Array> results(builder.node().results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = builder.result(i);

  builder.add([=, op = UserOp::of(*builder.node().op)](const Launch& launch) {
    const UserArguments arguments(operands, results, launch.frame,
                                  [&](const Array& array) { return launch.address(array); });
    op->launch_on_gpu(arguments.call(launch.queue.stream()));
  });
}

}  // namespace tarry::backend::cuda
