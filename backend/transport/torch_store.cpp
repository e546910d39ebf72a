// A query is a byte for its kind and then its arguments. Numbers are in the host's byte order, and
// a string follows its length.
#include "backend/transport/torch_store.h"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

namespace tarry::backend {
namespace {

enum class Query : uint8_t { kValidate = 0, kSet = 1, kGet = 3, kCheck = 5 };

constexpr uint32_t kMagic = 0x3C85F7CE;
constexpr char kKeysAreReady = 0;
constexpr uint64_t kMaxValueBytes = 1024;

template <typename Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string with_length(std::string_view text) {
  return bytes_of<uint64_t>(text.size()).append(text);
}

}  // namespace

TorchStore::TorchStore(const std::vector<std::string>& addresses, int port,
                       Clock::time_point deadline)
    : deadline_(deadline) {
  for (const std::string& address : addresses) {
    endpoint_ = {address, port};
    socket_ = connect_tcp(endpoint_);
    if (socket_ && try_to_write(bytes_of(Query::kValidate) + bytes_of(kMagic))) return;
  }
  give_up("cannot be reached");
}

void TorchStore::set(std::string_view key, std::string_view value) {
  write(bytes_of(Query::kSet) + with_length(key) + with_length(value));
}

std::optional<std::string> TorchStore::get(std::string_view key) {
  // The store hangs up on a client that asks for a missing key.
  write(bytes_of(Query::kCheck) + bytes_of<uint64_t>(1) + with_length(key));
  if (read(1)[0] != kKeysAreReady) return std::nullopt;
  write(bytes_of(Query::kGet) + with_length(key));
  uint64_t size = 0;
  std::memcpy(&size, read(sizeof size).data(), sizeof size);
  if (size > kMaxValueBytes) give_up("gave an answer that makes no sense");
  return read(size);
}

void TorchStore::give_up(std::string_view problem) const {
  fail("job", "torchrun's store at {} (MASTER_ADDR and MASTER_PORT) {}", to_string(endpoint_),
       problem);
}

void TorchStore::await(int16_t events) const {
  // A query made just before the deadline must not pass for the cause of the timeout.
  const auto until = std::max(deadline_, Clock::now() + std::chrono::seconds(2));
  pollfd watched{socket_.get(), events, 0};
  while (poll(&watched, 1, milliseconds_until(until)) < 1) {
    if (Clock::now() >= until) give_up("did not answer within TARRY_TIMEOUT");
  }
}

bool TorchStore::try_to_write(std::string_view bytes) const {
  while (!bytes.empty()) {
    await(POLLOUT);
    const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

void TorchStore::write(std::string_view bytes) const {
  if (!try_to_write(bytes)) give_up("hung up");
}

std::string TorchStore::read(size_t size) const {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    await(POLLIN);
    const ssize_t received = recv(socket_.get(), bytes.data() + done, size - done, 0);
    if (received == 0 || (received < 0 && errno != EAGAIN)) give_up("hung up");
    if (received > 0) done += received;
  }
  return bytes;
}

}  // namespace tarry::backend
