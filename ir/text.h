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

// Parses and verifies. A syntax error gives its line and column.
Graph parse_graph(std::string_view text);

}  // namespace tarry::ir
