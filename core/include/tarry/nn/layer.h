// The base of the built-in modules.
//
//   class GainImpl : public Cloneable<GainImpl, Layer> {
//    public:
//     explicit GainImpl(int64_t size) : Cloneable("Gain"), size_(size) { reset(); }
//     void reset() override { weight = add_parameter("weight", {size_}); }
//     ...
#pragma once

#include <tarry/arg.h>
#include <tarry/enum.h>
#include <tarry/nn/cloneable.h>

namespace tarry::nn {

// A module whose forward() is one call into Tarry, and runs none of the user's code.
class Layer : public CloneableModule {
 public:
  // What errors call it.
  const char* kind() const { return kind_; }

  void reset() override {}
  // As "torch::nn::Dropout(p=0.5, inplace=false)".
  void pretty_print(std::ostream& out) const override;

 protected:
  explicit Layer(const char* kind) : kind_(kind) {}

  // What is printed between the parentheses.
  virtual std::string settings() const;
  // Registers a parameter on the default device, yet to be filled. One that is not wanted is
  // undefined.
  Tensor add_parameter(std::string name, IntArrayRef sizes, bool is_wanted = true);

 private:
  const char* kind_;
};

}  // namespace tarry::nn
