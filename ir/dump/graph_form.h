// A graph as a message of dump.proto, and back.
#pragma once

#include <dump.pb.h>

#include "ir/dump/dump.h"

namespace tarry::ir::dump {

namespace proto = wire::dump;

void write_graph(const Graph& graph, proto::Graph& message);

// The graph is within the limits of limits.h, and safe to verify. Throws on an unknown op.
Graph read_graph(const proto::Graph& message, Vocabulary& vocabulary);

// Throws "[dump] <what> makes no sense".
void require(bool makes_sense, std::string_view what);

template <typename Items, typename Field>
void add_all(const Items& items, Field* field) {
  for (const auto item : items) field->Add(item);
}

template <typename Items, typename Field>
Items all_of(const Field& field) {
  Items items;
  for (const auto item : field) items.push_back(item);
  return items;
}

}  // namespace tarry::ir::dump
