#include "core/sharding/shortcut.h"

#include <array>
#include <mutex>
#include <unordered_map>

namespace tarry::core {
namespace {

// A model has a few hundred, and as many again for each new sequence length.
constexpr size_t kMaxShortcuts = 8192;

struct Table {
  struct Hash {
    size_t operator()(ir::Digest digest) const { return digest.low; }
  };

  std::mutex mutex;
  std::unordered_map<ir::Digest, std::shared_ptr<const Shortcut>, Hash> shortcuts;
};

Table& table() {
  static auto* const instance = new Table;  // Static destructors may still record.
  return *instance;
}

class Signature {
 public:
  void add(int64_t word) { words_.push_back(word); }
  void add(const void* address) { add(reinterpret_cast<intptr_t>(address)); }
  void add(ScalarType dtype) { add(static_cast<int64_t>(dtype)); }
  void add(IntArrayRef list) {
    add(std::ssize(list));
    words_.append(list);
  }

  void add(const Sharding& sharding) {
    add(sharding.sizes);
    for (const Split& split : sharding.splits) {
      add(split.dim << 16 | static_cast<int64_t>(split.kind) << 8 | split.op);
      add(split.cuts);
    }
  }

  void add(const Array& array) {
    add(array.dtype());
    add(array.sizes);
    words_.append(array.strides);
    add(array.offset);
    const Distributed* stored = array.storage->distributed;
    add(stored != nullptr ? stored->sharding->mesh : nullptr);
    if (stored != nullptr) add(*stored->sharding);
  }

  ir::Digest digest() const {
    return ir::digest_of(
        {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(int64_t)});
  }

 private:
  SmallVector<int64_t, 128> words_;
};

// A call's arguments, with each array replaced by its view.
class Pieces {
 public:
  Pieces(const Shortcut& shortcut, ArrayRef<Argument> arguments) : arguments_(arguments) {
    if (arguments.size() > few_.size()) many_.resize(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].array == nullptr) continue;
      Array& piece = many_.empty() ? few_[i] : many_[i];
      piece = shortcut.views[i];
      piece.storage = held_storage(*arguments[i].array);
      arguments_[i] = piece;
    }
  }
  Pieces(const Pieces&) = delete;
  Pieces& operator=(const Pieces&) = delete;

  operator ArrayRef<Argument>() const { return arguments_; }

 private:
  SmallVector<Argument, 3> arguments_;
  std::array<Array, 3> few_;  // Most ops then need no allocation.
  std::vector<Array> many_;
};

}  // namespace

Array Shortcut::record(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs) const {
  return distributed_array(results[0], core::record(op, Pieces(*this, arguments), attrs, declared));
}

std::vector<Array> Shortcut::record_many(const ir::OpDef& op, ArrayRef<Argument> arguments,
                                         IntArrayRef attrs) const {
  std::vector<Array> arrays = core::record_many(op, Pieces(*this, arguments), attrs, declared);
  for (size_t i = 0; i < arrays.size(); ++i) {
    arrays[i] = distributed_array(results[i], std::move(arrays[i]));
  }
  return arrays;
}

ir::Digest signature_of(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                        ArrayRef<ir::Type> declared) {
  Signature signature;
  signature.add(&op);
  signature.add(attrs);
  signature.add(std::ssize(arguments));
  for (const Argument& argument : arguments) {
    if (argument.array != nullptr) {
      signature.add(*argument.array);
    } else {
      signature.add(int64_t{ir::kNone});
    }
  }
  for (const ir::Type& type : declared) {
    signature.add(type.dtype);
    signature.add(type.shape);
  }
  return signature.digest();
}

std::shared_ptr<const Shortcut> find_shortcut(ir::Digest signature) {
  Table& known = table();
  const std::lock_guard lock(known.mutex);
  const auto found = known.shortcuts.find(signature);
  return found != known.shortcuts.end() ? found->second : nullptr;
}

void keep_shortcut(ir::Digest signature, Shortcut shortcut) {
  Table& known = table();
  const std::lock_guard lock(known.mutex);
  if (known.shortcuts.size() == kMaxShortcuts) known.shortcuts.clear();
  known.shortcuts.try_emplace(signature, std::make_shared<Shortcut>(std::move(shortcut)));
}

}  // namespace tarry::core
