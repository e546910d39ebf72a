// Modules are shared: copying a holder gives a second name for the same module.
//
//   struct NetImpl : tarry::nn::Module { ... };
//   TARRY_MODULE(Net);
//
//   Net net(784, 10);    // The arguments go to NetImpl's constructor.
//   Net later{nullptr};  // Empty until it is assigned.
//   net->eval();
//   net(images);         // net->forward(images)
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <tarry/error.h>

namespace tarry::nn {

class Module;

namespace detail {

// While it lasts, dumps give the module's path for all that this thread records.
class ModuleScope {
 public:
  explicit ModuleScope(const Module* module);
  explicit ModuleScope(const void* not_a_module);
  ~ModuleScope();
  ModuleScope(const ModuleScope&) = delete;
  ModuleScope& operator=(const ModuleScope&) = delete;

 private:
  const char* outer_;
};

}  // namespace detail

template <typename Contained>
class ModuleHolder {
  // A lone holder or pointer is to be shared, and is not an argument for a new module.
  template <typename First, typename... Rest>
  static constexpr bool kShares = sizeof...(Rest) == 0 &&
                                  (std::is_base_of_v<ModuleHolder, std::decay_t<First>> ||
                                   std::is_convertible_v<First, std::shared_ptr<Contained>>);

 public:
  using ContainedType = Contained;
  using Impl = Contained;

  ModuleHolder() : impl_(make_default()) {}
  ModuleHolder(std::nullptr_t) {}
  ModuleHolder(std::shared_ptr<Contained> module) : impl_(std::move(module)) {}
  template <typename First, typename... Rest, std::enable_if_t<!kShares<First, Rest...>, int> = 0>
  explicit ModuleHolder(First&& first, Rest&&... rest)
      : impl_(new Contained(std::forward<First>(first), std::forward<Rest>(rest)...)) {}

  bool is_empty() const { return impl_ == nullptr; }
  explicit operator bool() const { return !is_empty(); }

  const std::shared_ptr<Contained>& ptr() const {
    if (is_empty()) throw Error("[ModuleHolder] the holder is empty; assign a module to it first");
    return impl_;
  }
  Contained* get() const { return ptr().get(); }
  Contained* operator->() const { return get(); }
  Contained& operator*() const { return *get(); }

  // Always inlined, so that what it records carries the caller's source line and not this one.
  template <typename... Args>
  [[gnu::always_inline]] decltype(auto) operator()(Args&&... arguments) const {
    const detail::ModuleScope scope(get());
    return get()->forward(std::forward<Args>(arguments)...);
  }
  template <typename Index>
  decltype(auto) operator[](Index&& index) const {
    return (*get())[std::forward<Index>(index)];
  }

 protected:
  std::shared_ptr<Contained> impl_;

 private:
  static Contained* make_default() {
    static_assert(std::is_default_constructible_v<Contained>,
                  "this module needs arguments; initialise it with nullptr to assign it later");
    return new Contained();
  }
};

}  // namespace tarry::nn

// NOLINTBEGIN(bugprone-macro-parentheses): both arguments are class names.
#define TARRY_MODULE_IMPL(Name, ImplType)                    \
  class Name : public ::tarry::nn::ModuleHolder<ImplType> {  \
   public:                                                   \
    using ::tarry::nn::ModuleHolder<ImplType>::ModuleHolder; \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Defines `Name` as the holder of the module `NameImpl`.
#define TARRY_MODULE(Name) TARRY_MODULE_IMPL(Name, Name##Impl)
