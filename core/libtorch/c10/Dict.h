// LibTorch's dictionary, whose copies share their entries. It is a typed face on a GenericDict, and
// like that it only grows.
//
//   c10::Dict<std::string, at::Tensor> weights;
//   weights.insert("bias", bias);
//   std::vector<char> bytes = torch::pickle_save(weights);
#pragma once

#include <iterator>

#include <tarry/ivalue.h>

namespace c10 {
namespace impl {

using tarry::GenericDict;

template <typename Key, typename Value>
class TypedDict {
 public:
  // Also the entry that it points to.
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = iterator;
    using difference_type = std::ptrdiff_t;
    using pointer = const iterator*;
    using reference = const iterator&;

    explicit iterator(const GenericDict::Entry* entry) : entry_(entry) {}

    Key key() const { return entry_->key().to<Key>(); }
    Value value() const { return entry_->value().to<Value>(); }

    const iterator& operator*() const { return *this; }
    const iterator* operator->() const { return this; }
    iterator& operator++() {
      ++entry_;
      return *this;
    }
    bool operator==(iterator other) const { return entry_ == other.entry_; }
    bool operator!=(iterator other) const { return entry_ != other.entry_; }

   private:
    const GenericDict::Entry* entry_;
  };

  operator tarry::IValue() const { return entries_; }

  iterator begin() const { return iterator(entries_.begin()); }
  iterator end() const { return iterator(entries_.end()); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }

  iterator find(const Key& key) const { return iterator(entries_.find(key)); }
  bool contains(const Key& key) const { return entries_.contains(key); }
  Value at(const Key& key) const { return entries_.at(key).template to<Value>(); }

  std::pair<iterator, bool> insert(const Key& key, const Value& value) const {
    const auto [entry, is_new] = entries_.insert(key, value);
    return {iterator(entry), is_new};
  }
  void insert_or_assign(const Key& key, const Value& value) const {
    entries_.insert_or_assign(key, value);
  }

 private:
  mutable GenericDict entries_;
};

}  // namespace impl

template <typename Key, typename Value>
using Dict = std::conditional_t<std::is_same_v<Key, tarry::IValue> && std::is_same_v<Value, Key>,
                                tarry::GenericDict, impl::TypedDict<Key, Value>>;

}  // namespace c10
