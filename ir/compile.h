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

  int64_t bucket_bytes() const { return forced_bucket_bytes.value_or(link.bucket_bytes()); }
};

Plan compile(Graph graph, const CompileOptions& options = {});

}  // namespace tarry::ir
