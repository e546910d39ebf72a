// A module that clone() can copy, with parameters of its own. It registers them in reset().
//
//   struct NetImpl : tarry::nn::Cloneable<NetImpl> {
//     NetImpl() { reset(); }
//     void reset() override { head = register_module("head", tarry::nn::Linear(16, 4)); }
//     tarry::nn::Linear head{nullptr};
//   };
//   auto twin = std::dynamic_pointer_cast<NetImpl>(net->clone());
#pragma once

#include <tarry/nn/module.h>

namespace tarry::nn {

// The part of Cloneable that does not depend on the module's type.
class CloneableModule : public Module {
 public:
  using Module::Module;

  // Registers new parameters, buffers and children.
  virtual void reset() = 0;
  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;

 private:
  // Both are shallow: they share tensors and children with their source.
  virtual std::shared_ptr<CloneableModule> shallow_copy() const = 0;
  virtual void shallow_assign(const Module& source) = 0;
};

// Modules of one family may share a Base that is derived from CloneableModule.
template <typename Derived, typename Base = CloneableModule>
class Cloneable : public Base {
 public:
  using Base::Base;

 private:
  std::shared_ptr<CloneableModule> shallow_copy() const override {
    return std::shared_ptr<CloneableModule>(
        static_cast<CloneableModule*>(new Derived(static_cast<const Derived&>(*this))));
  }
  void shallow_assign(const Module& source) override {
    static_cast<Derived&>(*this) = static_cast<const Derived&>(source);
  }
};

}  // namespace tarry::nn
