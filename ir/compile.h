// The pipeline of passes, from a recorded graph to a plan.
#pragma once

#include "ir/link.h"
#include "ir/plan.h"

namespace tarry::ir {

struct CompileOptions {
  bool optimize = true;          // If false, the nodes run as recorded.
  bool verify = false;           // After each pass; a failure names the pass.
  bool fuse_reductions = false;  // For a device that has a kernel for `fused_reduce`.
  Link link = {};
  // How far overlap may raise the peak of live bytes over that of program order.
  int64_t overlap_bytes = int64_t{128} << 20;
  std::optional<int64_t> forced_bucket_bytes = {};  // In place of the size that suits the link.

  std::vector<std::string> skipped = {};  // Names of optimizations.

  int64_t bucket_bytes() const { return forced_bucket_bytes.value_or(link.bucket_bytes()); }
};

struct Pass {
  std::string_view name;
  bool is_optimization;
  void (*run)(Graph&, const CompileOptions&);

  bool is_enabled(const CompileOptions& options) const;
  // Runs it, signs the reasons that it gave, and verifies the result if the options say so.
  void apply(Graph& graph, const CompileOptions& options) const;
};

// In the order in which compile() applies them, before it plans the memory.
ArrayRef<Pass> passes();

bool is_optimization(std::string_view pass);

Plan compile(Graph graph, const CompileOptions& options = {});

}  // namespace tarry::ir
