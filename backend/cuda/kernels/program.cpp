#include "backend/cuda/kernels/program.h"

#include <fmt/core.h>

namespace tarry::backend::cuda {
namespace {

const Function& request_map(KernelBuilder& builder, const MapProgram& map, std::string_view name,
                            std::string parameter) {
  return Program{name,
                 include("map.cuh") + map.declarations,
                 std::move(parameter),
                 "p.run(blockIdx.x)",
                 MapFunctions::kBlock,
                 map.spends_registers ? 1U : 0U}
      .request(builder);
}

}  // namespace

const Function& Program::request(KernelBuilder& builder) const {
  constexpr std::string_view kText = R"({}
using Parameters = {};

extern "C" __global__ void __launch_bounds__({}) {}(const __grid_constant__ Parameters p) {{
  {};
}}
)";
  const std::string bounds =
      resident_blocks == 0 ? std::to_string(block) : fmt::format("{}, {}", block, resident_blocks);
  return builder.function(std::string(name),
                          fmt::format(kText, declarations, parameter, bounds, name, call));
}

std::string include(std::string_view header) { return fmt::format("#include \"{}\"\n", header); }

const Function& MapProgram::request(KernelBuilder& builder) const {
  return request_map(builder, *this, name, fmt::format("Map<{}>", body));
}

const Function& MapProgram::request_table(KernelBuilder& builder, size_t capacity) const {
  return request_map(builder, *this, fmt::format("{}_table", name),
                     fmt::format("MapTable<{}, {}>", body, capacity));
}

MapShape::MapShape(int64_t elements, int width, bool is_packed)
    : packs(is_packed ? elements / width : 0),
      count(elements),
      blocks(divide_up(count - packs * (width - 1), MapFunctions::kBlock)) {}

Words MapShape::head() const {
  Words words;
  words.add(packs, count);
  return words;
}

}  // namespace tarry::backend::cuda
