// Just enough of a client for the TCPStore that torchrun keeps at MASTER_PORT (PyTorch 2.2 on).
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/transport/tcp_socket.h"

namespace tarry::backend {

// Calls block, and throw if the store has gone or the deadline passes.
class TorchStore {
 public:
  // Connects to the first of the addresses that answers.
  TorchStore(const std::vector<std::string>& addresses, int port, Clock::time_point deadline);

  void set(std::string_view key, std::string_view value);
  std::optional<std::string> get(std::string_view key);

  const FileDescriptor& socket() const { return socket_; }

 private:
  [[noreturn]] void give_up(std::string_view problem) const;
  void await(int16_t events) const;
  bool try_to_write(std::string_view bytes) const;
  void write(std::string_view bytes) const;
  std::string read(size_t size) const;

  Clock::time_point deadline_;
  Endpoint endpoint_;
  FileDescriptor socket_;
};

}  // namespace tarry::backend
