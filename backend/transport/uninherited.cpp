#include "backend/transport/uninherited.h"

#include <pthread.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <utility>

namespace tarry::backend {
namespace {

struct Registry {
  std::mutex mutex;  // Held across a fork.
  std::multimap<const Uninherited*, int> descriptors;
};

Registry& registry();

void close_in_child() {
  for (auto& [owner, descriptor] : registry().descriptors) close(std::exchange(descriptor, -1));
  registry().mutex.unlock();
}

// Never destroyed, since a job lasts until the process ends.
Registry& registry() {
  static Registry* const instance = [] {
    pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); },
                   close_in_child);
    return new Registry;
  }();
  return *instance;
}

}  // namespace

Uninherited::~Uninherited() {
  const std::lock_guard lock(registry().mutex);
  registry().descriptors.erase(this);
}

void Uninherited::add(int descriptor) {
  const std::lock_guard lock(registry().mutex);
  registry().descriptors.emplace(this, descriptor);
}

}  // namespace tarry::backend
