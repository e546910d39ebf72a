// The base of the built-in modules.
//
//   class GainImpl : public Cloneable<GainImpl, BuiltInLayer> {
//    public:
//     explicit GainImpl(int64_t size) : Cloneable("Gain"), size_(size) { reset(); }
//     void reset() override { weight = add_parameter("weight", {size_}); }
//     ...
#pragma once

#include <tarry/arg.h>
#include <tarry/enum.h>
#include <tarry/nn/cloneable.h>

namespace tarry::nn {

// A module whose forward() is one call into Tarry.
class BuiltInLayer : public CloneableModule {
 public:
  // What errors call it.
  const char* kind() const { return kind_; }

  void reset() override {}
  // As "torch::nn::Dropout(p=0.5, inplace=false)".
  void pretty_print(std::ostream& out) const override;

  // Registers a parameter on the default device, yet to be filled. One that is not wanted is
  // undefined.
  Tensor add_parameter(std::string name, IntArrayRef sizes, bool is_wanted = true);

 protected:
  explicit BuiltInLayer(const char* kind) : kind_(kind) {}

  // What is printed between the parentheses.
  virtual std::string settings() const;

 private:
  const char* kind_;
};

}  // namespace tarry::nn

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are class names.

// Unlike the class that TARRY_MODULE defines, it costs no time to compile unless it is used.
#define TARRY_LAYER_HOLDER(Name) using Name = ModuleHolder<Name##Impl>

// Declares a module of one input that has no options.
#define TARRY_PLAIN_LAYER(Name)                                   \
  class Name##Impl : public Cloneable<Name##Impl, BuiltInLayer> { \
   public:                                                        \
    Name##Impl();                                                 \
    Tensor forward(const Tensor& input);                          \
  };                                                              \
  TARRY_LAYER_HOLDER(Name)

// Declares a module that passes its options to the function of its name. It is made from them, or
// from what they are made from. The last arguments are the parameters of forward().
#define TARRY_LAYER(Name, ...) TARRY_LAYER_ON(BuiltInLayer, Name, __VA_ARGS__)
#define TARRY_LAYER_ON(Base, Name, ...)                                                   \
  class Name##Impl : public Cloneable<Name##Impl, Base> {                                 \
   public:                                                                                \
    explicit Name##Impl(Name##Options given);                                             \
    template <typename... Args,                                                           \
              std::enable_if_t<std::is_constructible_v<Name##Options, Args...>, int> = 0> \
    explicit Name##Impl(Args&&... arguments)                                              \
        : Name##Impl(Name##Options(std::forward<Args>(arguments)...)) {}                  \
                                                                                          \
    void reset() override;                                                                \
    void pretty_print(std::ostream& out) const override;                                  \
    Tensor forward(__VA_ARGS__);                                                          \
                                                                                          \
    Name##Options options;                                                                \
  };                                                                                      \
  TARRY_LAYER_HOLDER(Name)

// NOLINTEND(bugprone-macro-parentheses)
