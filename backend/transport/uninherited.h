// Descriptors that a forked child does not keep. Peers learn that a rank has died from its sockets
// closing, which a child, such as a data loader, would otherwise put off for as long as it lives.
#pragma once

namespace tarry::backend {

// It must be destroyed before the descriptors are closed.
class Uninherited {
 public:
  Uninherited() = default;
  ~Uninherited();
  Uninherited(const Uninherited&) = delete;
  Uninherited& operator=(const Uninherited&) = delete;

  void add(int descriptor);
};

}  // namespace tarry::backend
