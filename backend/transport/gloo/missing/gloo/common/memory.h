// Gloo's TCP headers include a file of this name, which Gloo does not install. They need only the
// sizes of these types. Nothing is defined here, so no code can stand in for the library's own.
#pragma once

#include <memory>

namespace gloo {

template <typename T>
class NonOwningPtr;

template <typename T>
class ShareableNonOwningPtr {
 public:
  ~ShareableNonOwningPtr();

 private:
  std::shared_ptr<T> pointer_;
};

template <typename T>
class WeakNonOwningPtr {
 public:
  explicit WeakNonOwningPtr(const ShareableNonOwningPtr<T>& shared);
  ~WeakNonOwningPtr();

 private:
  std::weak_ptr<T> pointer_;
};

}  // namespace gloo
