// Passes are tested as text in, text out.
#pragma once

#include <gmock/gmock.h>

#include <sstream>
#include <string>

#include "ir/text.h"
#include "ir/verify.h"

namespace tarry::ir {

// Without indentation and blank lines, so that graphs can be written where they read best.
inline std::string trimmed(const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines >> std::ws, line);) result += line + "\n";
  return result;
}

// Result types may be left out of both graphs.
template <typename Pass>
void expect_rewrite(Pass pass, const std::string& before, const std::string& after) {
  Graph graph = parse_graph(before);
  pass(graph);
  verify(graph);
  EXPECT_EQ(to_text(graph), to_text(parse_graph(after)));
}

template <typename Pass>
void expect_unchanged(Pass pass, const std::string& text) {
  expect_rewrite(pass, text, text);
}

// The graph after the pass, with its reasons as comments.
template <typename Pass>
std::string explained(Pass pass, const std::string& text) {
  Graph graph = parse_graph(text);
  pass(graph);
  return to_text(graph, {.reasons = true});
}

}  // namespace tarry::ir
