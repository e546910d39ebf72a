// Prints what the cases of the suite that it is linked with do. "=" repeats a case's first line.
#include "tests/oracle/observe.h"
#include "tests/oracle/operands.h"

int main() {  // NOLINT(bugprone-exception-escape)
  oracle::Suite suite;
  for (const auto& [name, define] : oracle::suites()) define(suite);

  std::cout << "# Recorded from LibTorch " TORCH_VERSION " by tests/oracle/record.sh.\n";
  for (const oracle::Case& test : suite.cases) {
    std::cout << test.key << '\n';
    std::optional<std::string> first;
    for (const oracle::Variant variant : variants_of(test)) {
      // If LibTorch crashes, the last line says on what.
      std::cout << "  " << name_of(variant) << ' ' << std::flush;
      const std::string line = oracle::Observer().observe(test, variant);
      std::cout << (line == first ? "=" : line) << '\n';
      if (!first) first = line;
    }
  }
}
