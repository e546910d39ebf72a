// A stream of random numbers, for the functions of tarry/random.h. Copies share the stream, and any
// thread may use it, for tensors on any device.
//
//   tarry::Generator generator = tarry::make_generator<tarry::CPUGeneratorImpl>(42);
//   tarry::Tensor noise = tarry::randn({2, 3}, generator);
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>

#include <tarry/device.h>

namespace tarry {

class Tensor;
struct CPUGeneratorImpl;

inline constexpr uint64_t default_rng_seed_val = 67280421310721;

class Generator {
 public:
  Generator() = default;  // Undefined: as an argument, it stands for the default generator.
  explicit Generator(std::shared_ptr<CPUGeneratorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  Device device() const { return kCPU; }
  CPUGeneratorImpl* unsafeGetGeneratorImpl() const { return impl_.get(); }
  bool operator==(const Generator& other) const { return impl_ == other.impl_; }
  bool operator!=(const Generator& other) const { return impl_ != other.impl_; }

  // These two restart the stream. seed() picks an unpredictable seed, and returns it.
  void set_current_seed(uint64_t seed);
  uint64_t seed();
  uint64_t current_seed() const;

  // The seed and the position, as 16 bytes on the CPU. set_state() reads its argument.
  Tensor get_state() const;
  void set_state(const Tensor& state);
  Generator clone() const;

  // For code that locks it as LibTorch asks. Tarry itself never does.
  std::mutex& mutex();

 private:
  std::shared_ptr<CPUGeneratorImpl> impl_;
};

using OptionalGenerator = std::optional<Generator>;

namespace detail {

// The one that manual_seed() restarts.
const Generator& getDefaultCPUGenerator();
Generator createCPUGenerator(uint64_t seed = default_rng_seed_val);

}  // namespace detail

template <typename Impl>
Generator make_generator(uint64_t seed = default_rng_seed_val) {
  static_assert(std::is_same_v<Impl, CPUGeneratorImpl>, "there is only one kind of generator");
  return detail::createCPUGenerator(seed);
}

}  // namespace tarry
