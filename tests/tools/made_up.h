// Dumps that no program had to run for.
#pragma once

#include "ir/dump/write.h"
#include "ir/text.h"
#include "tools/inspect/commands.h"

namespace tarry {

struct MadeUp {
  std::vector<std::string>
      graphs;  // Each is one plan and one flush. Its nodes are on lines 1, 2...
  ir::dump::History history = {{0}};
  int rank = 0;
  int world_size = 2;
  std::string name = "op";  // Of every call, module and source file, and of the program.
  ir::dump::Ending ending = ir::dump::Ending::kExited;

  std::string bytes() const {
    namespace dump = ir::dump;
    std::string bytes = dump::encode(dump::Header{name, "job", rank, world_size});
    dump::Summary summary{ending, "", "", {}, history, std::vector<int64_t>(graphs.size(), 1), {}};
    for (int rank_in_group = 0; rank_in_group < world_size; ++rank_in_group) {
      for (const int group : {0, 1, 2}) summary.groups[group].ranks.push_back(rank_in_group);
    }
    int32_t calls = 0;
    for (int32_t plan = 0; plan < std::ssize(graphs); ++plan) {
      const ir::Graph graph = ir::parse_graph(graphs[plan]);
      dump::Flush flush{plan, "a request", calls};
      for (int line = 1; line <= graph.node_count(); ++line) {
        bytes += dump::encode(dump::Call{name, fmt::format("{}:{}", name, line), name});
        flush.calls.push_back(calls++);
      }
      bytes += dump::encode("cpu", {}, graph, ir::compile(graph)) + dump::encode(flush);
    }
    return bytes + dump::encode(summary);
  }

  inspect::Rank read() const { return inspect::read_rank("made-up", bytes()); }
};

}  // namespace tarry
