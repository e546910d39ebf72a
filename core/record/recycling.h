// Free lists for the small objects that every op makes. A step frees thousands of them at once,
// which is far more than malloc keeps at hand.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace tarry::core {

// The spare blocks of one size. A block may be freed on any thread, and then goes to that thread's.
struct Shelf {
  static constexpr size_t kStep = 64;  // Between one shelf's size and the next's.
  static constexpr size_t kCount = 16;

  void* top = nullptr;  // Each block begins with the address of the next.
  size_t room = 0;
};

// Null until the thread's first allocation, and again once it has ended.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Shelf* shelves;

void* new_block(size_t bytes);

inline Shelf* shelf_for(size_t bytes) {
  const size_t index = (bytes - 1) / Shelf::kStep;
  return index < Shelf::kCount && shelves != nullptr ? shelves + index : nullptr;
}

template <typename T>
struct Recycling {
  using value_type = T;

  Recycling() = default;
  template <typename Other>
  Recycling(const Recycling<Other>& /*other*/) {}

  T* allocate(size_t count) {
    Shelf* shelf = shelf_for(count * sizeof(T));
    if (shelf == nullptr || shelf->top == nullptr) {
      return static_cast<T*>(new_block(count * sizeof(T)));
    }
    ++shelf->room;
    return static_cast<T*>(std::exchange(shelf->top, *static_cast<void**>(shelf->top)));
  }

  void deallocate(T* objects, size_t count) {
    Shelf* shelf = shelf_for(count * sizeof(T));
    if (shelf == nullptr || shelf->room == 0) return ::operator delete(objects);
    --shelf->room;
    shelf->top = new (static_cast<void*>(objects)) void*(shelf->top);
  }

  bool operator==(const Recycling&) const = default;
};

template <typename T>
using RecycledVector = std::vector<T, Recycling<T>>;

template <typename T, typename... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(Recycling<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace tarry::core
