// LibTorch's list, whose copies share their elements.
//
//   tarry::List<std::optional<tarry::Tensor>> indices;
//   indices.push_back(std::nullopt);
//   indices.push_back(columns);
#pragma once

#include <memory>
#include <vector>

#include <tarry/array_ref.h>

namespace tarry {

template <typename T>
class List {
 public:
  using value_type = T;

  List() : List(ArrayRef<T>()) {}
  List(std::initializer_list<T> items) : List(ArrayRef<T>(items)) {}
  explicit List(ArrayRef<T> items)
      : items_(std::make_shared<std::vector<T>>(items.begin(), items.end())) {}
  // With no move, so that no list is ever left without its vector.
  List(const List&) = default;
  List& operator=(const List&) = default;

  size_t size() const { return items_->size(); }
  bool empty() const { return items_->empty(); }
  auto begin() const { return items_->begin(); }
  auto end() const { return items_->end(); }
  decltype(auto) operator[](size_t position) const { return items_->at(position); }
  T get(size_t position) const { return items_->at(position); }
  std::vector<T> vec() const { return *items_; }
  List copy() const { return List(ArrayRef<T>(*items_)); }

  void set(size_t position, T item) const { items_->at(position) = std::move(item); }
  void push_back(T item) const { items_->push_back(std::move(item)); }
  template <typename... Arguments>
  void emplace_back(Arguments&&... arguments) const {
    items_->emplace_back(std::forward<Arguments>(arguments)...);
  }
  void pop_back() const { items_->pop_back(); }
  void reserve(size_t capacity) const { items_->reserve(capacity); }
  void clear() const { items_->clear(); }

 private:
  std::shared_ptr<std::vector<T>> items_;
};

}  // namespace tarry
