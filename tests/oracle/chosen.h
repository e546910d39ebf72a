// What the tests that run the cases share.
#pragma once

#include "tests/oracle/suite.h"

namespace oracle {

inline std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const auto& [name, define] : suites()) names.push_back(name);
  return names;
}

// TARRY_TEST_CASE keeps only the cases whose text contains it.
inline std::vector<Case> chosen_cases(const std::string& name) {
  Suite suite;
  suites().at(name)(suite);
  if (const char* text = std::getenv("TARRY_TEST_CASE")) {
    std::erase_if(suite.cases,
                  [&](const Case& test) { return test.key.find(text) == std::string::npos; });
  }
  return suite.cases;
}

// Errors that no read has reported would fail the program at its exit.
inline void discard_errors() {
  try {
    tarry::synchronize();
  } catch (const tarry::Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace oracle
