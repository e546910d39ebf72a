#include "core/serialize/formats/terms.h"

#include <cstring>
#include <map>

#include "core/serialize/formats/bytes.h"
#include "core/serialize/formats/opcodes.h"
#include "core/serialize/formats/value.h"

namespace tarry::core::formats {
namespace {

struct KnownGlobal {
  std::string_view module;
  std::string_view name;
  Global global;
};

constexpr KnownGlobal kKnownGlobals[] = {
    {"collections", "OrderedDict", Global::kOrderedDict},
    {"torch", "Size", Global::kSize},
    {"torch", "device", Global::kDevice},
    {"torch._utils", "_rebuild_tensor_v2", Global::kRebuildTensor},
    {"torch._utils", "_rebuild_parameter", Global::kRebuildParameter},
    {"torch.jit._pickle", "build_boollist", Global::kTypedContainer},
    {"torch.jit._pickle", "build_doublelist", Global::kTypedContainer},
    {"torch.jit._pickle", "build_intlist", Global::kTypedContainer},
    {"torch.jit._pickle", "build_tensorlist", Global::kTypedContainer},
    {"torch.jit._pickle", "restore_type_tag", Global::kTypedContainer},
};

Term look_up(std::string_view module, std::string_view name) {
  for (const KnownGlobal& known : kKnownGlobals) {
    if (known.module == module && known.name == name) return {Term::kGlobal, known.global};
  }
  if (module == "__torch__" || module.starts_with("__torch__.")) {
    return {Term::kGlobal, Global::kScriptClass};
  }
  if (module == "torch") {
    if (const auto dtype = dtype_named(&DtypeNames::storage, name)) {
      return {Term::kGlobal, Global::kStorageClass, *dtype};
    }
    if (const auto dtype = dtype_named(&DtypeNames::python, name)) {
      return {Term::kGlobal, Global::kDtype, *dtype};
    }
  }
  refuse(
      "the pickle names {}, but only tensors of Tarry's dtypes, numbers, strings and containers "
      "are loaded",
      quote(fmt::format("{}.{}", module, name)));
}

class Parser {
 public:
  Parser(std::string_view pickle, size_t most_terms) : rest_(pickle), most_terms_(most_terms) {}

  Terms parse() && {
    for (auto opcode = next<Opcode>(); opcode != Opcode::kStop; opcode = next<Opcode>()) {
      follow(opcode);
      if (std::max({terms_.size(), stack_.size(), marks_.size(), memo_.size()}) > most_terms_) {
        refuse("the pickle has more than {} parts", most_terms_);
      }
    }
    if (stack_.size() != 1 || !marks_.empty()) refuse("the pickle does not end with one value");
    return {std::move(terms_), stack_.back()};
  }

 private:
  void follow(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case kProto: return check_protocol(next<uint8_t>());
      case kFrame: return static_cast<void>(next<uint64_t>());
      case kMark: return marks_.push_back(stack_.size());

      case kNone: return push({Term::kNone});
      case kNewTrue: return push_number(Term::kBool, 1);
      case kNewFalse: return push_number(Term::kBool, 0);
      case kBinInt: return push_number(Term::kInt, next<int32_t>());
      case kBinInt1: return push_number(Term::kInt, next<uint8_t>());
      case kBinInt2: return push_number(Term::kInt, next<uint16_t>());
      case kLong1: return push_number(Term::kInt, next_long());
      case kBinFloat: return push_number(Term::kFloat, __builtin_bswap64(next<uint64_t>()));
      case kBinUnicode: return push({.kind = Term::kString, .text = take(next<uint32_t>())});
      case kShortBinUnicode: return push({.kind = Term::kString, .text = take(next<uint8_t>())});

      case kEmptyTuple: return push({Term::kTuple});
      case kTuple: return push_tuple(pop_to_mark());
      case kTuple1: return push_tuple(pop(1));
      case kTuple2: return push_tuple(pop(2));
      case kTuple3: return push_tuple(pop(3));
      case kEmptyList: return push({Term::kList});
      case kAppend: return extend(Term::kList, pop(1));
      case kAppends: return extend(Term::kList, pop_to_mark());
      case kEmptyDict: return push({Term::kDict});
      case kSetItem: return extend(Term::kDict, pop(2));
      case kSetItems: return extend(Term::kDict, pop_to_mark());

      case kBinPut: return remember(next<uint8_t>());
      case kLongBinPut: return remember(next<uint32_t>());
      case kMemoize: return remember(memo_.size());
      case kBinGet: return recall(next<uint8_t>());
      case kLongBinGet: return recall(next<uint32_t>());

      case kGlobal: return global_from_lines();
      case kStackGlobal: return global_from_stack();
      case kReduce:
      case kNewObj: return call();
      case kBuild: return set_state();
      case kBinPersId: return push({.kind = Term::kPersistent, .parts = pop_arguments()});
      default: refuse("the pickle has the unknown instruction {:#04x}", static_cast<int>(opcode));
    }
  }

  // ---- The bytes

  std::string_view take(size_t count) {
    if (count > rest_.size()) refuse("the pickle is truncated");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename Number>
  Number next() {
    Number number;
    take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  }

  int64_t next_long() {
    const std::string_view digits = take(next<uint8_t>());
    if (digits.size() > sizeof(int64_t)) refuse("the pickle has an integer of more than 64 bits");
    int64_t number = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
    std::memcpy(&number, digits.data(), digits.size());
    return number;
  }

  std::string_view next_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  static void check_protocol(int protocol) {
    if (protocol < 2 || protocol > 5) refuse("the pickle has protocol {}, not 2 to 5", protocol);
  }

  // ---- The stack

  void push(Term term) {
    stack_.push_back(static_cast<TermId>(terms_.size()));
    terms_.push_back(std::move(term));
  }
  void push_number(Term::Kind kind, int64_t number) { push({.kind = kind, .number = number}); }
  void push_tuple(std::vector<TermId> parts) {
    push({.kind = Term::kTuple, .parts = std::move(parts)});
  }

  void need(size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) {
      refuse("an instruction of the pickle lacks its operands");
    }
  }

  TermId top() const {
    need(1);
    return stack_.back();
  }

  std::vector<TermId> pop(size_t count) {
    need(count);
    std::vector<TermId> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<TermId> pop_to_mark() {
    if (marks_.empty()) refuse("an instruction of the pickle lacks its mark");
    std::vector<TermId> popped = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return popped;
  }

  const Term& pop_a(Term::Kind kind) {
    const Term& term = terms_[pop(1)[0]];
    if (term.kind != kind) refuse("an instruction of the pickle has an operand of the wrong type");
    return term;
  }

  // They are copied, so they must be few.
  std::vector<TermId> pop_arguments() {
    constexpr size_t kMost = 8;
    const std::vector<TermId>& arguments = pop_a(Term::kTuple).parts;
    if (arguments.size() > kMost) refuse("the pickle has a call of {} arguments", arguments.size());
    return arguments;
  }

  // ---- Instructions

  void extend(Term::Kind kind, const std::vector<TermId>& parts) {
    Term& container = terms_[top()];
    if (container.kind != kind || (kind == Term::kDict && parts.size() % 2 != 0)) {
      refuse("the pickle adds items to something that cannot take them");
    }
    container.parts.insert(container.parts.end(), parts.begin(), parts.end());
  }

  void remember(size_t slot) { memo_[slot] = top(); }

  void recall(size_t slot) {
    const auto found = memo_.find(slot);
    if (found == memo_.end()) refuse("the pickle refers to a value {} that it never stored", slot);
    stack_.push_back(found->second);
  }

  void global_from_lines() {
    const std::string_view module = next_line();
    push(look_up(module, next_line()));
  }

  void global_from_stack() {
    const std::string_view name = pop_a(Term::kString).text;
    push(look_up(pop_a(Term::kString).text, name));
  }

  void call() {
    std::vector<TermId> arguments = pop_arguments();
    const Global callee = pop_a(Term::kGlobal).global;
    if (callee == Global::kOrderedDict && arguments.empty()) return push({Term::kDict});
    if (callee == Global::kScriptClass && arguments.empty()) return push({Term::kInstance});
    push({.kind = Term::kCall, .global = callee, .parts = std::move(arguments)});
  }

  void set_state() {
    std::vector<TermId> state = pop(1);
    Term& target = terms_[top()];
    if (target.kind == Term::kDict) return;  // A state_dict's _metadata, which holds no tensors.
    if (target.kind != Term::kInstance) refuse("the pickle sets the state of a plain value");
    target.parts = std::move(state);
  }

  std::string_view rest_;
  size_t most_terms_;
  std::vector<Term> terms_;
  std::vector<TermId> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, TermId> memo_;  // Not hashed, since the file chooses the keys.
};

}  // namespace

Terms parse_terms(std::string_view pickle, size_t most_terms) {
  return Parser(pickle, most_terms).parse();
}

}  // namespace tarry::core::formats
