// Times a miss of the plan cache: the digest, every pass, and the making of the CPU's kernels.
//
//   plan_cost 100000
//
// The graph is one data-parallel training step of a residual network, deep enough to have that many
// nodes. It is written as text, since a tape would be flushed long before.
#include <fmt/core.h>

#include <cstdio>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/cpu/cpu_device.h"
#include "backend/runtime/executable.h"
#include "ir/text.h"
#include "tools/benchmarks/timing.h"

namespace {

namespace ir = tarry::ir;

class TrainingStep {
 public:
  explicit TrainingStep(int nodes) {
    constexpr int kNodesInLayer = 40;
    std::vector<Layer> layers((nodes + kNodesInLayer - 1) / kNodesInLayer);
    std::string x = input("[32, 128]");
    for (Layer& layer : layers) x = forward(layer, x);
    for (Layer& layer : std::views::reverse(layers)) x = backward(layer, x);
    for (Layer& layer : std::views::reverse(layers)) {
      for (Parameter* each : {&layer.bias, &layer.weight}) average(*each);
    }
    for (const Layer& layer : layers) {
      for (const Parameter* each : {&layer.weight, &layer.bias}) update(*each);
    }
  }

  ir::Graph graph() const { return ir::parse_graph(inputs_ + nodes_ + "output " + outputs_); }

 private:
  struct Parameter {
    std::string shape, value, gradient;
  };
  struct Layer {
    Parameter weight, bias;
    std::string input, activation;
  };

  std::string input(std::string_view shape) {
    inputs_ += fmt::format("input %{}: f32{} donated\n", values_, shape);
    return fmt::format("%{}", values_++);
  }
  template <typename... Operands>
  std::string op(fmt::format_string<Operands...> text, Operands&&... operands) {
    nodes_ +=
        fmt::format("%{} = {}\n", values_, fmt::format(text, std::forward<Operands>(operands)...));
    return fmt::format("%{}", values_++);
  }
  std::string scaled(const std::string& value) { return op("mul {}, ${}", value, scalars_++); }
  std::string kept(std::string value) {
    outputs_ += (outputs_.empty() ? "" : ", ") + value;
    return value;
  }

  std::string forward(Layer& layer, const std::string& x) {
    layer = {{"[128, 128]", input("[128, 128]"), ""}, {"[128]", input("[128]"), ""}, x, ""};
    const std::string product = op("matmul {}, {}{{[128, 128] [1, 128]}}, {}{{[32, 128] [0, 1]}}",
                                   x, layer.weight.value, layer.bias.value);
    layer.activation = op("tanh {}", product);
    return op("add {}, {}", x, layer.activation);
  }

  std::string backward(Layer& layer, const std::string& d_y) {
    const std::string square = op("mul {0}, {0}", layer.activation);
    const std::string slope = op("sub ${}, {}", scalars_++, square);
    const std::string d_product = op("mul {}, {}", d_y, slope);
    layer.weight.gradient = op("matmul {}{{[128, 32] [1, 128]}}, {}", d_product, layer.input);
    layer.bias.gradient = op("sum {} dims=[0]", d_product);
    return op("add {}, {}", d_y, op("matmul {}, {}", d_product, layer.weight.value));
  }

  void average(Parameter& parameter) {
    parameter.gradient = kept(op("wait {}", op("all_reduce {} size=2 op=avg", parameter.gradient)));
  }

  // AdamW.
  void update(const Parameter& parameter) {
    const auto decayed = [&](const std::string& term) {
      return kept(op("add {}, {}", scaled(input(parameter.shape)), term));
    };
    const std::string mean = decayed(scaled(parameter.gradient));
    const std::string square =
        decayed(op("mul {}, {}", scaled(parameter.gradient), parameter.gradient));
    const std::string root = op("sqrt {}", square);
    const std::string change = scaled(op("div {}, {}", mean, op("add {}, ${}", root, scalars_++)));
    kept(op("sub {}, {}", scaled(parameter.value), change));
  }

  std::string inputs_, nodes_, outputs_;
  int values_ = 0;
  int scalars_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: plan_cost NODES\n", stderr);
    return 2;
  }
  const ir::Graph graph = TrainingStep(std::stoi(argv[1])).graph();
  const auto device = tarry::backend::cpu::make_device(1);
  const double seconds = bench::median_seconds(
      3, [&] { tarry::backend::Executable(graph, ir::digest_of(graph), {}, *device); });
  fmt::print("{{\"nodes\": {}, \"us_per_node\": {:.3g}}}\n", graph.node_count(),
             1e6 * seconds / graph.node_count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
