#include "ir/text.h"

#include "tests/fuzz/commands.h"

namespace tarry {

void exercise(std::string_view bytes) {
  const std::string printed = ir::to_text(ir::parse_graph(bytes));
  try {
    require(ir::to_text(ir::parse_graph(printed)) == printed);
  } catch (const Error&) {
    require(false);
  }
  run_a_command({{inspect::read_rank("text", bytes)}}, std::hash<std::string_view>()(bytes));
}

}  // namespace tarry
