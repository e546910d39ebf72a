// Dumps and text graphs name the built-in ops, so none may go or change. A new op gets a new line
// in schemas.txt.
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::ir {
namespace {

std::string schema_of(const AttrDef& attr) {
  std::string text = fmt::format(" {}{}", attr.name, attr.is_list ? "[]" : "");
  for (size_t i = 0; i < attr.labels.size(); ++i) {
    text += fmt::format("{}{}", i == 0 ? ':' : '|', attr.labels[i]);
  }
  return attr.fallback ? fmt::format("{}={}", text, *attr.fallback) : text;
}

std::string schema_of(const OpDef& op) {
  constexpr std::array kKinds = {"pointwise", "kernel", "collective", "marker"};
  constexpr std::array kDomains = {"any", "number", "real", "bits"};
  constexpr std::array kYields = {"same", "bool", "selected", "declared"};
  std::string text = fmt::format("{} {}", op.name, kKinds.at(static_cast<size_t>(op.kind)));
  if (op.kind == OpKind::kPointwise) {
    text += fmt::format(" {} {} -> {}", op.pointwise.arity,
                        kDomains.at(static_cast<size_t>(op.pointwise.domain)),
                        kYields.at(static_cast<size_t>(op.pointwise.yields)));
  }
  if (op.has(kInPlace)) text += " (in place)";
  if (op.has(kChecksIndices)) text += " (checks indices)";
  for (const AttrDef& attr : op.attrs) text += schema_of(attr);
  return text;
}

TEST(Schemas, AreThoseThatAreCheckedIn) {
  std::set<std::string> listed;
  std::ifstream file(SCHEMAS_FILE);
  for (std::string line; std::getline(file, line);) listed.insert(line);
  for (const OpDef* op : builtin_ops()) {
    if (listed.erase(schema_of(*op)) == 0) ADD_FAILURE() << "not listed: " << schema_of(*op);
  }
  for (const std::string& line : listed) ADD_FAILURE() << "removed or changed: " << line;
}

}  // namespace
}  // namespace tarry::ir
