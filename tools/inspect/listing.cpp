#include "tools/inspect/listing.h"

#include <nlohmann/json.hpp>

#include "ir/dump/printable.h"
#include "ir/text.h"

namespace tarry::inspect {
namespace {

struct Entry {
  const ir::Node& node;
  std::string text;
  std::vector<const ir::Reason*> reasons;
  int64_t kernels_left_out;  // Just before it.
};

// Returns how many kernels were left out at the end.
template <typename Visit>
int64_t for_each_entry(const Listing& listing, Visit visit) {
  const Reasons reasons(listing.graph);
  std::vector<bool> is_explained(listing.source.flush.calls.size());
  int64_t left_out = 0;
  const auto take = [&](const ir::Node& node, const auto& text) {
    if (listing.collectives_only && node.needs_kernel()) return void(++left_out);
    Entry entry{node, text(), {}, std::exchange(left_out, 0)};
    if (!is_explained[node.origin]) entry.reasons = reasons.about(node);
    is_explained[node.origin] = true;
    visit(entry);
  };
  if (listing.plan == nullptr) {
    for (const ir::Node& node : listing.graph.nodes) {
      take(node, [&] { return ir::to_text(listing.graph, node); });
    }
    return left_out;
  }
  for (const ir::Step& step : listing.plan->steps) {
    if (step.kind == ir::Step::Kind::kPublish) continue;
    take(listing.graph.nodes[step.node], [&] { return ir::to_text(*listing.plan, step); });
  }
  return left_out;
}

void print_left_out(int64_t kernels, Console& console) {
  if (kernels > 0) console.line("{}", console.dim("// " + counted(kernels, "kernel")));
}

}  // namespace

void Listing::print(Console& console) const {
  if (plan != nullptr && with_memory) {
    for (const ir::Block& block : plan->blocks) console.line("{}", ir::to_text(block));
  }
  if (!collectives_only) {
    for (const ir::Input& input : graph.inputs) console.line("{}", ir::to_text(graph, input));
  }
  const int64_t left_out = for_each_entry(*this, [&](const Entry& entry) {
    print_left_out(entry.kernels_left_out, console);
    for (const ir::Reason* reason : entry.reasons) {
      console.line("{}", console.green("// " + source.text_of(*reason)));
    }
    const std::string_view text = entry.text;
    const std::string_view head = text.substr(0, text.find('\n'));
    console.line("{}  {}{}", entry.node.needs_kernel() ? std::string(head) : console.cyan(head),
                 console.dim("// " + call_text(source.call_of(entry.node))),
                 text.substr(head.size()));
  });
  print_left_out(left_out, console);
  if (!collectives_only) console.text += ir::outputs_to_text(graph);
}

Json Listing::json() const {
  Json nodes = Json::array();
  for_each_entry(*this, [&](const Entry& entry) {
    const Call call = source.call_of(entry.node);
    Json& node = nodes.emplace_back(Json{{"origin", entry.node.origin},
                                         {"op", entry.node.op->name},
                                         {"text", entry.text},
                                         {"call", to_json(&call)},
                                         {"reasons", Json::array()}});
    for (const ir::Reason* reason : entry.reasons) {
      node["reasons"].push_back({{"pass", reason->pass},
                                 {"text", reason->text},
                                 {"cause", to_json(source.cause_of(*reason))}});
    }
  });
  return nodes;
}

const ir::Pass& find_pass(std::string_view name) {
  std::string names;
  for (const ir::Pass& pass : ir::passes()) {
    if (pass.name == name) return pass;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", pass.name);
  }
  refuse("there is no pass '{}'; there are {}", ir::dump::printable(name), names);
}

}  // namespace tarry::inspect
