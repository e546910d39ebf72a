// A graph or a plan in its text form, with source lines and reasons as comments.
#pragma once

#include "tools/inspect/flushed.h"

namespace tarry::inspect {

struct Listing {
  const Flushed& source;
  const ir::Graph& graph;          // The source's, at any stage.
  const ir::Plan* plan = nullptr;  // If the graph has become one.
  bool collectives_only = false;
  bool with_memory = false;

  // That of a whole graph parses back.
  void print(Console& console) const;
  Json json() const;
};

// Throws an Error that lists the passes if there is none of that name.
const ir::Pass& find_pass(std::string_view name);

}  // namespace tarry::inspect
