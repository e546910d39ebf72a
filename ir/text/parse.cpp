// The parsing half of text.h.
#include <algorithm>
#include <map>

#include "ir/fail.h"
#include "ir/fused_reduce.h"
#include "ir/limits.h"
#include "ir/text.h"
#include "ir/text/scanner.h"
#include "ir/verify.h"

namespace tarry::ir {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : in_(text) {}

  Graph run(std::vector<size_t>* lines) && {
    while (!in_.at_end()) {
      statement();
      in_.end_line();
    }
    try {
      verify(graph_);
    } catch (const IllegalGraph& error) {
      const Position place = error.node == kNone ? ending_ : positions_[error.node];
      throw IllegalGraph(place.before(error.what()), error.node);
    }
    for (size_t i = 0; lines != nullptr && i < positions_.size(); ++i) {
      lines->push_back(positions_[i].line);
    }
    return std::move(graph_);
  }

 private:
  template <typename Check>
  void locating(Check check) {
    try {
      check();
    } catch (const Error& error) {
      in_.error(error.what());
    }
  }

  template <typename ParseItem>
  void separated_by_commas(ParseItem parse_item) {
    do {
      parse_item();
    } while (in_.accept(','));
  }

  void statement() {
    if (in_.accept("input")) {
      const ValueId value = in_.name('%');
      in_.expect(':');
      define(value, type());
      graph_.inputs.push_back({value, in_.accept("donated")});
    } else if (in_.accept("output")) {
      ending_ = in_.position();
      separated_by_commas([&] { graph_.outputs.push_back(defined_value()); });
    } else if (in_.accept("read")) {
      ending_ = in_.position();
      graph_.read = defined_value();
    } else {
      node();
    }
  }

  void node() {
    Node node{.origin = graph_.node_count()};
    positions_.push_back(in_.position());
    std::vector<Type> declared;
    if (in_.peek('%')) {
      separated_by_commas([&] {
        node.results.push_back(in_.name('%'));
        if (in_.accept(':')) declared.push_back(type());
      });
      in_.expect('=');
    }
    node.op = op();
    if (in_.peek('%') || in_.peek('$')) {
      separated_by_commas([&] { node.operands.push_back(operand()); });
    }
    if (has_body(*node.op)) node.attrs = {std::ssize(graph_.fusions)};
    attributes(node);
    if (has_body(*node.op)) graph_.fusions.push_back(body(node.operands.size()));
    define_results(node, declared);
    graph_.nodes.push_back(std::move(node));
  }

  void define_results(const Node& node, const std::vector<Type>& declared) {
    std::vector<OperandType> operands;
    for (const Operand& operand : node.operands) operands.push_back(graph_.type_of(operand));
    std::vector<Type> types;
    locating([&] { infer({*node.op, operands, node.attrs, declared}, types); });
    if (types.size() != node.results.size()) {
      in_.error(fmt::format("{} has {} results", node.op->name, types.size()));
    }
    if (!declared.empty() && declared != types) {
      in_.error(fmt::format("the stated types are not {}'s, whose first result is {}",
                            node.op->name, to_string(types[0])));
    }
    for (size_t i = 0; i < types.size(); ++i) define(node.results[i], types[i]);
  }

  void define(ValueId value, Type type) {
    if (static_cast<size_t>(value) >= defined_.size()) {
      defined_.resize(value + 1);
      graph_.values.resize(value + 1);
    }
    if (defined_[value]) in_.error(fmt::format("%{} is defined twice", value));
    locating([&] { limits_.admit(type); });
    defined_[value] = true;
    graph_.values[value] = std::move(type);
  }

  ValueId defined_value() {
    const ValueId value = in_.name('%');
    if (static_cast<size_t>(value) >= defined_.size() || !defined_[value]) {
      in_.error(fmt::format("%{} is used before it is defined: the graph is cyclic or out of order",
                            value));
    }
    return value;
  }

  int32_t scalar() {
    const int32_t index = in_.name('$');
    graph_.scalar_count = std::max(graph_.scalar_count, index + 1);
    return index;
  }

  Operand operand() {
    if (in_.peek('$')) return {.scalar = scalar()};
    Operand operand{defined_value()};
    // A brace that ends the line opens a fused node's body instead.
    if (Scanner ahead = in_; !ahead.accept('{') || ahead.at_line_end()) return operand;
    in_.expect('{');
    operand.view = static_cast<int32_t>(graph_.views.size());
    graph_.views.push_back({shape(), integers()});
    if (in_.accept('+')) operand.scalar = scalar();
    in_.expect('}');
    return operand;
  }

  DimVector integers() {
    DimVector list;
    in_.expect('[');
    if (!in_.peek(']')) separated_by_commas([&] { list.push_back(in_.integer()); });
    in_.expect(']');
    return list;
  }

  DimVector shape() {
    DimVector sizes = integers();
    locating([&] { check_dims(sizes); });
    return sizes;
  }

  ScalarType dtype() {
    const std::string_view name = in_.word();
    const std::optional<ScalarType> found = parse_dtype(name);
    if (!found) in_.error(fmt::format("there is no dtype '{}'", name));
    return *found;
  }

  Type type() { return {dtype(), shape()}; }

  const OpDef* op() {
    const std::string_view name = in_.word();
    const OpDef* def = find_op(name);
    if (def == nullptr) in_.error(fmt::format("there is no op '{}'", name));
    return def;
  }

  DimVector attribute_value(const AttrDef& def) {
    in_.expect('=');
    if (def.is_list) return integers();
    if (def.labels.empty()) return {in_.integer()};
    const std::string_view label = in_.word();
    const auto* found = std::find(def.labels.begin(), def.labels.end(), label);
    if (found == def.labels.end()) in_.error(fmt::format("there is no {} '{}'", def.name, label));
    return {found - def.labels.begin()};
  }

  // Those that the node does not have yet.
  void attributes(Node& node) {
    const ArrayRef<AttrDef> defs = node.op->attrs.slice(node.attrs.size());
    std::map<std::string_view, DimVector> given;
    while (!in_.at_line_end() && !in_.peek('{')) {
      if (node.is_collective() && in_.accept("join")) {
        node.proposal.join = true;
      } else if (node.is_collective() && in_.accept("want")) {
        node.proposal.want = in_.name('=');
      } else {
        const std::string_view name = in_.word();
        const auto* def = std::find_if(defs.begin(), defs.end(),
                                       [&](const AttrDef& each) { return each.name == name; });
        if (def == defs.end()) in_.error(fmt::format("{} has no '{}'", node.op->name, name));
        if (given.contains(name)) in_.error(fmt::format("'{}' is given twice", name));
        given[name] = attribute_value(*def);
      }
    }
    for (const AttrDef& def : defs) {
      if (def.is_list || given.contains(def.name)) {
        node.attrs.append(given[def.name]);
      } else if (def.fallback) {
        node.attrs.push_back(*def.fallback);
      } else {
        in_.error(fmt::format("{} needs '{}'", node.op->name, def.name));
      }
    }
  }

  Fusion::Instruction instruction(size_t reg) {
    if (static_cast<size_t>(in_.name('r')) != reg) in_.error(fmt::format("expected r{}", reg));
    in_.expect(':');
    Fusion::Instruction instruction{.dtype = dtype()};
    in_.expect('=');
    instruction.op = op();
    if (instruction.op->kind != OpKind::kPointwise) in_.error("only pointwise ops can be fused");
    for (int i = 0; i < instruction.op->pointwise.arity; ++i) {
      if (i > 0) in_.expect(',');
      instruction.arguments[i] = in_.name('r');
    }
    return instruction;
  }

  Fusion body(size_t operand_count) {
    Fusion body;
    in_.expect('{');
    for (in_.end_line(); !in_.at_end() && in_.peek('r'); in_.end_line()) {
      if (std::ssize(body.instructions) == kMaxInstructions) {
        in_.error(fmt::format("a body is limited to {} instructions", kMaxInstructions));
      }
      body.instructions.push_back(instruction(operand_count + body.instructions.size()));
    }
    if (!in_.accept("yield")) in_.error("expected an instruction or 'yield'");
    separated_by_commas([&] { body.results.push_back(in_.name('r')); });
    in_.end_line();
    if (in_.at_end() || !in_.accept('}')) in_.error("expected '}'");
    return body;
  }

  Scanner in_;
  Graph graph_;
  std::vector<bool> defined_;
  TypeLimits limits_;
  std::vector<Position> positions_;  // By node.
  Position ending_;                  // Of the last `output` or `read`.
};

}  // namespace

Graph parse_graph(std::string_view text, std::vector<size_t>* lines) {
  return Parser(text).run(lines);
}

}  // namespace tarry::ir
