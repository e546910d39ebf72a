// A primitive whose kernels are the user's functions. Its operands are tensors and then numbers,
// and its results are declared. It lives as long as the process.
#pragma once

#include <tarry/kernel_call.h>

#include <map>
#include <mutex>

#include "backend/device.h"

namespace tarry::backend {

class UserOp : public ir::OpDef {
 public:
  // It borrows the name.
  UserOp(std::string_view name, KernelFunction cpu, KernelFunction cuda);

  // Null for a built-in op.
  static const UserOp* of(const ir::OpDef& op) {
    return op.has(ir::kUserDefined) ? static_cast<const UserOp*>(&op) : nullptr;
  }

  // Whether this thread is inside a kernel, where recording would deadlock.
  static bool is_running();

  // What the kernel throws is reported as a bad index would be, with `index` as a
  // ticket for take_error().
  void run_on_cpu(const KernelCall& call, BadIndex& failure) const;
  std::string take_error(int64_t ticket) const;

  void launch_on_gpu(const KernelCall& call) const;

 private:
  KernelFunction cpu_;
  KernelFunction cuda_;

  mutable std::mutex mutex_;
  mutable std::map<int64_t, std::string> errors_;
  mutable int64_t next_ticket_ = 0;
};

// The arguments of one run, from a back end's arrays. `address` finds an array's first element.
class UserArguments {
 public:
  template <typename Array, typename Address>
  UserArguments(const std::vector<Array>& operands, const std::vector<Array>& results,
                const Frame& frame, const Address& address) {
    for (const Array& operand : operands) {
      if (operand.is_scalar()) {
        numbers_.push_back(frame.scalars[operand.operand.scalar]);
      } else {
        inputs_.push_back({address(operand), operand.dtype, operand.sizes});
      }
    }
    for (const Array& result : results) {
      outputs_.push_back({address(result), result.dtype, result.sizes});
    }
  }

  KernelCall call(void* stream = nullptr) const { return {inputs_, numbers_, outputs_, stream}; }

 private:
  std::vector<KernelArray<const void>> inputs_;
  std::vector<Scalar> numbers_;
  std::vector<KernelArray<void>> outputs_;
};

}  // namespace tarry::backend
