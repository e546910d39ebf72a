#include "ir/dump/graph_form.h"

#include "ir/dump/printable.h"
#include "ir/fail.h"
#include "ir/limits.h"
#include "ir/ops/ops.h"

namespace tarry::ir::dump {
namespace {

class GraphWriter {
 public:
  explicit GraphWriter(proto::Graph& message) : message_(message) {}

  void run(const Graph& graph) {
    for (const Type& type : graph.values) message_.add_values(number_of(type));
    for (const View& view : graph.views) {
      proto::Graph::View& added = *message_.add_views();
      add_all(view.sizes, added.mutable_sizes());
      add_all(view.strides, added.mutable_strides());
    }
    for (const Fusion& fusion : graph.fusions) add(fusion);
    message_.set_scalar_count(graph.scalar_count);
    for (const Input& input : graph.inputs) {
      message_.add_inputs(input.value);
      message_.add_donated(input.donated);
    }
    for (const Node& node : graph.nodes) add(node);
    add_all(graph.outputs, message_.mutable_outputs());
    message_.set_read(graph.read);
    for (const Reason& reason : graph.reasons) add(reason);
  }

 private:
  uint32_t number_of(const OpDef& op) {
    const auto [entry, is_new] = ops_.try_emplace(&op, ops_.size());
    if (is_new) {
      proto::Graph::Op& added = *message_.add_ops();
      added.set_name(std::string(op.name));
      added.set_is_users(op.has(kUserDefined));
    }
    return entry->second;
  }

  uint32_t number_of(const Type& type) {
    const auto [entry, is_new] = types_.try_emplace(to_string(type), types_.size());
    if (is_new) {
      proto::Graph::Type& added = *message_.add_types();
      added.set_dtype(std::string(name_of(type.dtype)));
      add_all(type.shape, added.mutable_shape());
    }
    return entry->second;
  }

  void add(const Fusion& fusion) {
    proto::Graph::Fusion& body = *message_.add_fusions();
    for (const Fusion::Instruction& instruction : fusion.instructions) {
      proto::Graph::Instruction& added = *body.add_instructions();
      added.set_op(number_of(*instruction.op));
      added.set_dtype(std::string(name_of(instruction.dtype)));
      add_all(instruction.arguments, added.mutable_arguments());
    }
    add_all(fusion.results, body.mutable_results());
  }

  void add(const Node& node) {
    proto::Graph::Node& added = *message_.add_nodes();
    added.set_op(number_of(*node.op));
    for (const auto& [value, view, scalar] : node.operands) {
      add_all(std::array{value, view, scalar}, added.mutable_operands());
    }
    add_all(node.results, added.mutable_results());
    add_all(node.attrs, added.mutable_attrs());
    added.set_origin(node.origin);
    added.set_want(node.proposal.want);
    added.set_join(node.proposal.join);
  }

  void add(const Reason& reason) {
    proto::Graph::Reason*& alike = reasons_[{reason.pass, reason.text}];
    if (alike == nullptr) {
      alike = message_.add_reasons();
      alike->set_pass(std::string(reason.pass));
      alike->set_text(std::string(reason.text));
    }
    alike->add_nodes(reason.node);
    alike->add_causes(reason.cause);
  }

  proto::Graph& message_;
  std::map<const OpDef*, uint32_t> ops_;
  std::map<std::string, uint32_t> types_;
  std::map<std::pair<std::string_view, std::string_view>, proto::Graph::Reason*> reasons_;
};

ScalarType read_dtype(const std::string& name) {
  const std::optional<ScalarType> dtype = parse_dtype(name);
  if (!dtype) fail("dump", "there is no dtype '{}'", printable(name));
  return *dtype;
}

class GraphReader {
 public:
  GraphReader(const proto::Graph& message, Vocabulary& vocabulary)
      : message_(message), vocabulary_(vocabulary) {}

  Graph run() && {
    for (const proto::Graph::Op& op : message_.ops()) ops_.push_back(read(op));
    read_values();
    for (const proto::Graph::View& view : message_.views()) {
      graph_.views.push_back({all_of<DimVector>(view.sizes()), all_of<DimVector>(view.strides())});
      check_dims(graph_.views.back().sizes);
    }
    for (const auto& fusion : message_.fusions()) graph_.fusions.push_back(read(fusion));
    require(message_.inputs_size() == message_.donated_size(), "a list of inputs");
    for (int i = 0; i < message_.inputs_size(); ++i) {
      graph_.inputs.push_back({message_.inputs(i), message_.donated(i)});
    }
    graph_.nodes.reserve(message_.nodes_size());
    for (const proto::Graph::Node& node : message_.nodes()) graph_.nodes.push_back(read(node));
    graph_.outputs = all_of<std::vector<ValueId>>(message_.outputs());
    graph_.read = message_.read();
    for (const proto::Graph::Reason& reason : message_.reasons()) add(reason);
    return std::move(graph_);
  }

 private:
  std::string_view keep(const std::string& text) {
    return *vocabulary_.texts.insert(printable(text)).first;
  }

  const OpDef* read(const proto::Graph::Op& op) {
    const std::string_view name = keep(op.name());
    if (op.is_users()) {
      return &vocabulary_.users_ops.try_emplace(name, user_defined_op(name)).first->second;
    }
    const OpDef* def = find_op(name);
    if (def == nullptr) fail("dump", "there is no op '{}'; a newer Tarry may have it", name);
    return def;
  }

  const OpDef* op_at(uint32_t index) const {
    require(index < ops_.size(), "the number of an op");
    return ops_[index];
  }

  void read_values() {
    graph_.scalar_count = message_.scalar_count();
    if (std::max({message_.values_size(), message_.nodes_size(), graph_.scalar_count}) >
        kMaxValues) {
      fail("dump", "a graph is over the limit of {} values", kMaxValues);
    }
    require(graph_.scalar_count >= 0, "a count of scalars");
    std::vector<Type> types;
    for (const proto::Graph::Type& type : message_.types()) {
      types.push_back({read_dtype(type.dtype()), all_of<DimVector>(type.shape())});
    }
    TypeLimits limits;
    graph_.values.reserve(message_.values_size());
    for (const uint32_t type : message_.values()) {
      require(type < types.size(), "the number of a type");
      limits.admit(types[type]);
      graph_.values.push_back(types[type]);
    }
  }

  Fusion read(const proto::Graph::Fusion& message) const {
    if (std::max(message.instructions_size(), message.results_size()) > kMaxInstructions) {
      fail("dump", "a body is over the limit of {} instructions", kMaxInstructions);
    }
    Fusion fusion{{}, all_of<std::vector<int32_t>>(message.results())};
    for (const proto::Graph::Instruction& each : message.instructions()) {
      require(each.arguments_size() == 3, "an instruction");
      fusion.instructions.push_back({op_at(each.op()),
                                     read_dtype(each.dtype()),
                                     {each.arguments(0), each.arguments(1), each.arguments(2)}});
    }
    return fusion;
  }

  Node read(const proto::Graph::Node& message) const {
    Node node{.op = op_at(message.op()),
              .results = all_of<decltype(Node::results)>(message.results()),
              .attrs = all_of<Attrs>(message.attrs()),
              .origin = message.origin(),
              .proposal = {message.want(), message.join()}};
    const auto& numbers = message.operands();
    require(numbers.size() % 3 == 0, "a list of operands");
    for (int i = 0; i < numbers.size(); i += 3) {
      require(numbers[i] != kNone || numbers[i + 1] == kNone, "a view of a scalar");
      node.operands.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    }
    return node;
  }

  void add(const proto::Graph::Reason& message) {
    require(message.nodes_size() == message.causes_size(), "a reason");
    const std::string_view text = keep(message.text());
    const std::string_view pass = keep(message.pass());
    for (int i = 0; i < message.nodes_size(); ++i) {
      graph_.reasons.push_back({message.nodes(i), text, message.causes(i), pass});
    }
  }

  const proto::Graph& message_;
  Vocabulary& vocabulary_;
  std::vector<const OpDef*> ops_;
  Graph graph_;
};

}  // namespace

void write_graph(const Graph& graph, proto::Graph& message) { GraphWriter(message).run(graph); }

Graph read_graph(const proto::Graph& message, Vocabulary& vocabulary) {
  return GraphReader(message, vocabulary).run();
}

void require(bool makes_sense, std::string_view what) {
  if (!makes_sense) fail("dump", "{} makes no sense", what);
}

}  // namespace tarry::ir::dump
