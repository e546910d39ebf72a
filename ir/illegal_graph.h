// An error that can say where in the graph it lies.
#pragma once

#include <tarry/error.h>

#include "ir/graph.h"

namespace tarry::ir {

class IllegalGraph : public Error {
 public:
  IllegalGraph(std::string message, NodeId culprit) : Error(std::move(message)), node(culprit) {}

  NodeId node;  // kNone if it lies with the inputs or the outputs.
};

// Runs `check`, and lays the blame for any Error on the node.
template <typename Check>
void blaming(NodeId node, Check check) {
  try {
    check();
  } catch (const Error& error) {
    throw IllegalGraph(error.msg(), node);
  }
}

}  // namespace tarry::ir
