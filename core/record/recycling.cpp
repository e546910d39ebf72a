#include "core/record/recycling.h"

#include <array>

namespace tarry::core {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kBytesOnShelf = 0;  // A block that is kept would hide a use after its end.
#else
constexpr size_t kBytesOnShelf = 1 << 20;
#endif

class OwnShelves {
 public:
  OwnShelves() : all_(std::make_unique<std::array<Shelf, Shelf::kCount>>()) {
    size_t bytes = 0;
    for (Shelf& shelf : *all_) shelf.room = kBytesOnShelf / (bytes += Shelf::kStep);
    shelves = all_->data();
  }
  ~OwnShelves() {
    shelves = nullptr;
    for (Shelf& shelf : *all_) {
      while (shelf.top != nullptr) {
        ::operator delete(std::exchange(shelf.top, *static_cast<void**>(shelf.top)));
      }
    }
  }
  OwnShelves(const OwnShelves&) = delete;
  OwnShelves& operator=(const OwnShelves&) = delete;

 private:
  // On the heap, since a library that is loaded late has little room for thread-locals.
  std::unique_ptr<std::array<Shelf, Shelf::kCount>> all_;
};

}  // namespace

constinit thread_local Shelf* shelves = nullptr;

void* new_block(size_t bytes) {
  constinit thread_local bool has_begun = false;
  if (!std::exchange(has_begun, true)) thread_local const OwnShelves own;
  return ::operator new((bytes + Shelf::kStep - 1) / Shelf::kStep * Shelf::kStep);
}

}  // namespace tarry::core
