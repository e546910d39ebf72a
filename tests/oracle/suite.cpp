#include "tests/oracle/suite.h"

namespace oracle {

void Results::append(const Results& more) {
  tensors.insert(tensors.end(), more.tensors.begin(), more.tensors.end());
  numbers.insert(numbers.end(), more.numbers.begin(), more.numbers.end());
  text += more.text;
}

Case& Case::reads() {
  may_read = true;
  return *this;
}

Case& Case::random() {
  is_random = true;
  return *this;
}

Case& Case::only(int chosen) {
  variants &= chosen;
  return *this;
}

Case& Case::differs(int chosen, const char* /*reason*/) {
  different |= chosen;
  return *this;
}

Case& Case::gradient_differs(int chosen, const char* /*reason*/) {
  different_in_gradient |= chosen;
  return *this;
}

Case& Suite::add(const char* source, Case::Function function) {
  std::ostringstream key;
  key << source << " |";
  for (const Operand& operand : operands) {
    key << ' ' << std::array{"data", "indices", "mask"}[operand.kind]
        << torch::IntArrayRef(operand.sizes);
    if (operand.low != -2 && operand.kind != Operand::kMask) {
      key << " in " << operand.low << ".." << operand.high;
    }
  }
  return cases.emplace_back(Case{key.str(), function, operands});
}

std::map<std::string, void (*)(Suite&)>& suites() {
  static std::map<std::string, void (*)(Suite&)> all;
  return all;
}

}  // namespace oracle
