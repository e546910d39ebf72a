// iota, uniform and normal.
#include <fmt/core.h>

#include "backend/cuda/kernels/kernels.h"
#include "backend/cuda/kernels/program.h"

namespace tarry::backend::cuda {
namespace {

// For the Bodies of generators.cuh, whose members are the result and two numbers or addresses.
template <typename Number>
void add_generator(KernelBuilder& builder, std::string_view name, const std::string& body,
                   const Array& result, int width,
                   const std::function<Scalar(const Launch&, int)>& scalar) {
  if (result.numel() == 0) return;
  const Function& function = MapProgram{name, include("generators.cuh"), body}.request(builder);
  const MapShape shape(result.numel(), width, true);
  builder.add([=, &function](const Launch& launch) {
    Words parameters = shape.head();
    parameters.add(launch.address(result), scalar(launch, 0).to<Number>(),
                   scalar(launch, 1).to<Number>());
    shape.run(launch, function, parameters);
  });
}

auto scalar_operands(const KernelBuilder& builder) {
  return [operands = operands_of(builder)](const Launch& launch, int index) {
    return launch.scalar(operands[index]);
  };
}

template <typename Scalars>
void add_iota(KernelBuilder& builder, const Array& result, const Scalars& scalars) {
  const bool is_real = isFloatingType(result.dtype);
  const auto add = is_real ? add_generator<double> : add_generator<int64_t>;
  add(builder, "iota",
      fmt::format("Iota<{}, {}>", ir::name_of(result.dtype), is_real ? "f64" : "i64"), result,
      pack_width(result.dtype), scalars);
}

}  // namespace

void add_positions(KernelBuilder& builder, const Array& result) {
  add_iota(builder, result, [](const Launch&, int index) { return Scalar(index == 0 ? 0 : 1); });
}

void build_iota(KernelBuilder& builder) {
  add_iota(builder, builder.result(0), scalar_operands(builder));
}

void build_random(KernelBuilder& builder) {
  const Array result = builder.result(0);
  const bool is_placed = !builder.operand(0).is_scalar();
  const std::string body =
      fmt::format("Random<{}, {}, {}>", ir::name_of(result.dtype),
                  builder.node().is(ir::ops::normal), is_placed ? "Placed" : "InOrder");
  if (!is_placed) {
    return add_generator<int64_t>(builder, "draw", body, result, 1, scalar_operands(builder));
  }
  const std::array arrays{dense(builder, builder.operand(0)), dense(builder, builder.operand(1))};
  add_generator<int64_t>(builder, "draw", body, result, 1, [=](const Launch& launch, int index) {
    return Scalar(reinterpret_cast<intptr_t>(launch.address(arrays.at(index))));
  });
}

}  // namespace tarry::backend::cuda
