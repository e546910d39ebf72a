// A map that keeps its items in the order of insertion.
//
//   for (const auto& item : model->named_parameters()) use(item.key(), item.value());
//   tarry::Tensor bias = model->named_parameters()["head.bias"];
#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tarry/error.h>

namespace tarry {

template <typename Key, typename Value>
class OrderedDict {
 public:
  class Item {
   public:
    Item(Key key, Value value) : pair_(std::move(key), std::move(value)) {}

    const Key& key() const { return pair_.first; }
    Value& value() { return pair_.second; }
    const Value& value() const { return pair_.second; }
    const std::pair<Key, Value>& pair() const { return pair_; }
    Value& operator*() { return value(); }
    const Value& operator*() const { return value(); }
    Value* operator->() { return &value(); }
    const Value* operator->() const { return &value(); }

   private:
    std::pair<Key, Value> pair_;
  };

  using Iterator = typename std::vector<Item>::iterator;
  using ConstIterator = typename std::vector<Item>::const_iterator;

  OrderedDict() = default;
  OrderedDict(std::initializer_list<Item> items) {
    for (const Item& item : items) insert(item.key(), item.value());
  }

  size_t size() const { return items_.size(); }
  bool is_empty() const { return items_.empty(); }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  Item& front() { return items_.front(); }
  const Item& front() const { return items_.front(); }
  Item& back() { return items_.back(); }
  const Item& back() const { return items_.back(); }
  const std::vector<Item>& items() const { return items_; }

  bool contains(const Key& key) const { return positions_.count(key) != 0; }
  // Null if there is no such key.
  Value* find(const Key& key) { return contains(key) ? &(*this)[key] : nullptr; }
  const Value* find(const Key& key) const { return contains(key) ? &(*this)[key] : nullptr; }
  // These throw if there is no such key or position.
  Value& operator[](const Key& key) { return *items_[position_of(key)]; }
  const Value& operator[](const Key& key) const { return *items_[position_of(key)]; }
  Item& operator[](size_t position) { return items_[checked(position)]; }
  const Item& operator[](size_t position) const { return items_[checked(position)]; }

  // Throws if the key is taken.
  Value& insert(Key key, Value value) {
    if (!positions_.emplace(key, size()).second) refuse(key, "is already defined");
    return *items_.emplace_back(std::move(key), std::move(value));
  }
  void update(const OrderedDict& other) {
    for (const Item& item : other) insert(item.key(), item.value());
  }
  void reserve(size_t count) { items_.reserve(count); }
  void erase(const Key& key) {
    const size_t gap = position_of(key);
    positions_.erase(key);
    items_.erase(begin() + gap);
    for (size_t i = gap; i < size(); ++i) positions_[items_[i].key()] = i;
  }
  void clear() { *this = OrderedDict(); }

  std::vector<Key> keys() const {
    std::vector<Key> keys;
    keys.reserve(size());
    for (const Item& item : items_) keys.push_back(item.key());
    return keys;
  }
  std::vector<Value> values() const {
    std::vector<Value> values;
    values.reserve(size());
    for (const Item& item : items_) values.push_back(item.value());
    return values;
  }
  std::vector<std::pair<Key, Value>> pairs() const {
    std::vector<std::pair<Key, Value>> pairs;
    pairs.reserve(size());
    for (const Item& item : items_) pairs.push_back(item.pair());
    return pairs;
  }

 private:
  [[noreturn]] static void refuse(const Key& key, const char* reason) {
    std::string message = "[OrderedDict] the key ";
    if constexpr (std::is_same_v<Key, std::string>) message += "'" + key + "' ";
    throw Error(message + reason);
  }
  size_t position_of(const Key& key) const {
    const auto found = positions_.find(key);
    if (found == positions_.end()) refuse(key, "is not defined");
    return found->second;
  }
  size_t checked(size_t position) const {
    if (position < size()) return position;
    throw Error("[OrderedDict] there is no item " + std::to_string(position) + " among " +
                std::to_string(size()));
  }

  std::vector<Item> items_;
  std::unordered_map<Key, size_t> positions_;
};

}  // namespace tarry
