// Gives a pickle's terms their meaning.
#include "core/serialize/formats/bytes.h"
#include "core/serialize/formats/pickle.h"
#include "core/serialize/formats/terms.h"

namespace tarry::core::formats {
namespace {

// A term that is used twice is expanded twice, so a short pickle could spell an enormous value.
// Each term costs one, and so do each 64 bytes of text.
size_t budget_for(uint64_t bytes) { return std::min(4096 + 4 * bytes, uint64_t{1} << 24); }

class Reader {
 public:
  Reader(std::string_view pickle, size_t budget)
      : terms_(parse_terms(pickle, budget)), budget_(budget) {}

  Value read() && { return value_of(terms_.root, 0); }

 private:
  const Term& use(TermId id) {
    const Term& term = terms_.all[id];
    const size_t cost = 1 + term.text.size() / 64;
    if (cost > budget_) refuse("the pickle repeats its parts until it is far larger than the file");
    budget_ -= cost;
    return term;
  }

  const Term& use(TermId id, Term::Kind kind, std::string_view what) {
    const Term& term = use(id);
    if (term.kind != kind) refuse("in the pickle, {} has the wrong type", what);
    return term;
  }

  static void check_count(const Term& term, size_t least, size_t most, std::string_view what) {
    if (term.parts.size() < least || term.parts.size() > most) {
      refuse("in the pickle, {} is made from {} parts", what, term.parts.size());
    }
  }

  Value value_of(TermId id, int depth) {
    if (depth > kMaxDepth) refuse("the pickle nests more than {} deep", kMaxDepth);
    const Term& term = use(id);
    switch (term.kind) {
      case Term::kNone: return {};
      case Term::kBool: return {term.number != 0};
      case Term::kInt: return {term.number};
      case Term::kFloat: return {std::bit_cast<double>(term.number)};
      case Term::kString: return {std::string(term.text)};
      case Term::kTuple: return {Tuple{elements_of(term, depth)}};
      case Term::kList: return {List{elements_of(term, depth)}};
      case Term::kDict: return {dict_of(term, depth)};
      case Term::kInstance: return {object_of(term, depth)};
      case Term::kCall: return result_of(term, depth);
      case Term::kGlobal:
        if (term.global == Global::kDtype) return {static_cast<int64_t>(term.dtype)};
        break;
      case Term::kPersistent: break;
    }
    refuse("the pickle holds a class, a function or a bare storage in place of a value");
  }

  std::vector<Value> elements_of(const Term& term, int depth) {
    std::vector<Value> elements;
    // A list that holds itself would reserve its length again at each depth.
    // NOLINTNEXTLINE(performance-inefficient-vector-operation)
    for (const TermId part : term.parts) elements.push_back(value_of(part, depth + 1));
    return elements;
  }

  Dict dict_of(const Term& term, int depth) {
    Dict dict;
    for (size_t i = 0; i < term.parts.size(); i += 2) {
      Value key = value_of(term.parts[i], depth + 1);
      dict.items.push_back({std::move(key), value_of(term.parts[i + 1], depth + 1)});
    }
    return dict;
  }

  Object object_of(const Term& term, int depth) {
    check_count(term, 1, 1, "a module");
    const auto& state = use(term.parts[0], Term::kDict, "a module's state").parts;
    Object object;
    for (size_t i = 0; i < state.size(); i += 2) {
      std::string name(use(state[i], Term::kString, "an attribute's name").text);
      object.attributes.push_back({std::move(name), value_of(state[i + 1], depth + 1)});
    }
    return object;
  }

  Value result_of(const Term& call, int depth) {
    switch (call.global) {
      case Global::kRebuildTensor: return {tensor_of(call)};
      case Global::kRebuildParameter: return {parameter_of(call)};
      case Global::kDevice: return {device_of(call)};
      case Global::kSize:
      case Global::kTypedContainer:
        check_count(call, 1, 2, "a container");
        if (terms_.all[call.parts[0]].kind != Term::kCall) {
          return value_of(call.parts[0], depth);
        }
        [[fallthrough]];
      default: refuse("the pickle has a call that no checkpoint makes");
    }
  }

  DeviceName device_of(const Term& call) {
    check_count(call, 1, 2, "a device");
    const std::string type(use(call.parts[0], Term::kString, "a device's name").text);
    if (call.parts.size() == 1) return {type};
    return {fmt::format("{}:{}", type, use(call.parts[1], Term::kInt, "a device's index").number)};
  }

  // ("storage", class, key, location, numel)
  StorageInfo storage_of(const Term& id) {
    check_count(id, 5, 5, "a storage");
    const Term& type = use(id.parts[1], Term::kGlobal, "a storage's class");
    if (type.global != Global::kStorageClass) refuse("in the pickle, a storage has no dtype");
    return {.key = std::string(use(id.parts[2], Term::kString, "a storage's key").text),
            .dtype = type.dtype,
            .numel = use(id.parts[4], Term::kInt, "a storage's size").number,
            .location = std::string(use(id.parts[3], Term::kString, "a storage's device").text)};
  }

  std::vector<int64_t> integers_of(TermId id, std::string_view what) {
    std::vector<int64_t> integers;
    for (const TermId part : use(id, Term::kTuple, what).parts) {
      integers.push_back(use(part, Term::kInt, what).number);
    }
    return integers;
  }

  // (storage, offset, sizes, strides, requires_grad, hooks, and perhaps flags)
  TensorInfo tensor_of(const Term& call) {
    check_count(call, 6, 7, "a tensor");
    const std::vector<TermId>& parts = call.parts;
    if (parts.size() == 7 && !use(parts[6]).parts.empty()) {
      refuse("a tensor was saved as a negated or conjugated view");
    }
    TensorInfo tensor;
    tensor.storage = storage_of(use(parts[0], Term::kPersistent, "a tensor's storage"));
    tensor.offset = use(parts[1], Term::kInt, "a tensor's offset").number;
    tensor.sizes = integers_of(parts[2], "a tensor's shape");
    tensor.strides = integers_of(parts[3], "a tensor's stride");
    tensor.requires_grad = use(parts[4], Term::kBool, "requires_grad").number != 0;
    check_tensor(tensor);
    return tensor;
  }

  // (tensor, requires_grad, hooks)
  TensorInfo parameter_of(const Term& call) {
    check_count(call, 3, 3, "a parameter");
    const Term& data = use(call.parts[0], Term::kCall, "a parameter's data");
    if (data.global != Global::kRebuildTensor) refuse("in the pickle, a parameter is no tensor");
    TensorInfo tensor = tensor_of(data);
    tensor.requires_grad = use(call.parts[1], Term::kBool, "requires_grad").number != 0;
    check_tensor(tensor);
    return tensor;
  }

  Terms terms_;
  size_t budget_;
};

}  // namespace

Value read_pickle(std::string_view pickle, uint64_t file_size) {
  return Reader(pickle, budget_for(std::min<uint64_t>(pickle.size(), file_size))).read();
}

}  // namespace tarry::core::formats
