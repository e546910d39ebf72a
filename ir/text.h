// The text form of a graph. docs/ir.md has the grammar.
#pragma once

#include <string>
#include <string_view>

#include "ir/plan.h"

namespace tarry::ir {

struct PrintOptions {
  bool reasons = false;  // Adds the passes' reasons as comments.
};

std::string to_text(const Graph& graph, const PrintOptions& options = {});
std::string to_text(const Graph& graph, const Node& node);
// Its blocks, then its steps with their streams. This form does not parse back.
std::string to_text(const Plan& plan, const PrintOptions& options = {});

// The parts of those forms, for a caller that adds to them.
std::string to_text(const Graph& graph, const Input& input);
std::string outputs_to_text(const Graph& graph);
std::string to_text(const Block& block);
std::string to_text(const Plan& plan, const Step& step);

// Parses and verifies, within the limits of limits.h. Errors give a line and a column, and one from
// the verifier is an IllegalGraph. `lines` gets the line of each node.
Graph parse_graph(std::string_view text, std::vector<size_t>* lines = nullptr);

}  // namespace tarry::ir
