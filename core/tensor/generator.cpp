#include "core/tensor/generator.h"

#include <tarry/cuda.h>
#include <tarry/random.h>

#include <atomic>
#include <random>

#include "core/ops/compose.h"
#include "core/record/record.h"

namespace tarry {

using namespace core;

struct CPUGeneratorImpl {
  StreamPosition take(uint64_t count) {
    const std::lock_guard lock(mutex);
    const StreamPosition first = next;
    next.offset += count;
    return first;
  }

  void move_to(StreamPosition position) {
    const std::lock_guard lock(mutex);
    next = position;
  }

  StreamPosition next;
  std::mutex mutex;
  std::mutex users_mutex;  // Users hold it around calls that take the other.
};

namespace {

constinit CPUGeneratorImpl default_stream;
// The GPU draws from the default stream too, except from cuda::manual_seed() to manual_seed().
constinit CPUGeneratorImpl gpu_stream;
constinit std::atomic<bool> gpu_has_own_stream = false;

const ir::Type& state_type() {
  static const ir::Type type{kUInt8, {sizeof(StreamPosition)}};
  return type;
}

CPUGeneratorImpl& stream_of(const Generator& generator) {
  if (!generator.defined()) fail("Generator", "it is undefined; make one with make_generator");
  return *generator.unsafeGetGeneratorImpl();
}

}  // namespace

StreamPosition core::reserve_numbers(const OptionalGenerator& generator, DeviceType device,
                                     uint64_t count) {
  if (generator && generator->defined()) return stream_of(*generator).take(count);
  return (device == kCUDA && gpu_has_own_stream ? gpu_stream : default_stream).take(count);
}

RandomState core::random_state() {
  return {default_stream.take(0),
          gpu_has_own_stream ? std::optional(gpu_stream.take(0)) : std::nullopt};
}

void core::set_random_state(const RandomState& state) {
  default_stream.move_to(state.cpu);
  if (state.gpu) gpu_stream.move_to(*state.gpu);
  gpu_has_own_stream = state.gpu.has_value();
}

void manual_seed(uint64_t seed) {
  default_stream.move_to({seed, 0});
  gpu_has_own_stream = false;
}

void cuda::manual_seed(uint64_t seed) {
  // Programs give both devices one seed, and must not get the same numbers on both.
  gpu_stream.move_to({seed, uint64_t{1} << 62});
  gpu_has_own_stream = true;
}

void cuda::manual_seed_all(uint64_t seed) { cuda::manual_seed(seed); }

const Generator& detail::getDefaultCPUGenerator() {
  static const Generator generator({std::shared_ptr<void>(), &default_stream});  // Owns nothing.
  return generator;
}

Generator detail::createCPUGenerator(uint64_t seed) {
  Generator generator(std::make_shared<CPUGeneratorImpl>());
  generator.set_current_seed(seed);
  return generator;
}

void Generator::set_current_seed(uint64_t seed) { stream_of(*this).move_to({seed, 0}); }
uint64_t Generator::current_seed() const { return stream_of(*this).take(0).seed; }
std::mutex& Generator::mutex() { return stream_of(*this).users_mutex; }

uint64_t Generator::seed() {
  std::random_device entropy;
  const uint64_t seed = std::uniform_int_distribution<uint64_t>()(entropy);
  set_current_seed(seed);
  return seed;
}

Generator Generator::clone() const {
  Generator copy = detail::createCPUGenerator();
  stream_of(copy).move_to(stream_of(*this).take(0));
  return copy;
}

Tensor Generator::get_state() const {
  TARRY_CALL("get_state");
  const StreamPosition position = stream_of(*this).take(0);
  return make_tensor(upload(state_type(), &position));
}

void Generator::set_state(const Tensor& state) {
  TARRY_CALL("set_state");
  if (array_of(state).type() != state_type()) {
    fail(call_name(), "needs the {} that Tarry's get_state() gives, but got {}",
         ir::to_string(state_type()), describe(state));
  }
  StreamPosition position;
  download(array_of(state), &position);
  stream_of(*this).move_to(position);
}

}  // namespace tarry
