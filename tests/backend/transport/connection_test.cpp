#include "backend/transport/connection.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <future>

#include "backend/transport/pairing.h"
#include "backend/transport/tcp_socket.h"

namespace tarry::backend {
namespace {

// Party 0 or 1 of two. Empty if the other does not show up in time.
FileDescriptor pair_up(int self, const FileDescriptor& listener, const std::string& secret,
                       std::chrono::milliseconds patience = std::chrono::minutes(1)) {
  std::vector<const FileDescriptor*> listeners;
  if (self == 0) listeners.push_back(&listener);
  Pairing pairing(self, {0, 1}, secret, listeners,
                  [&](int /*peer*/) { return connect_tcp(local_endpoint(listener)); });
  const Clock::time_point deadline = Clock::now() + patience;
  while (!pairing.absent().empty() && Clock::now() < deadline) pairing.advance();
  return pairing.take(1 - self);
}

class Stream : public testing::Test {
 protected:
  Stream() {
    const FileDescriptor listener = listen_tcp({"127.0.0.1", 0});
    auto answered = std::async(std::launch::async, [&] { return pair_up(0, listener, "secret"); });
    sender_ = Connection(pair_up(1, listener, "secret"));
    receiver_ = Connection(answered.get());
  }

  // Nothing once the receiver has closed.
  std::optional<Message> next() {
    while (receiver_.is_open()) {
      sender_.flush();
      if (std::optional<Message> message = receiver_.receive()) return message;
    }
    return std::nullopt;
  }

  void send_raw(std::string_view bytes) const {
    ASSERT_EQ(send(sender_.socket(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  }

  static std::string header(uint64_t tag, uint64_t size) {
    const uint64_t words[] = {tag, size};
    return {reinterpret_cast<const char*>(words), sizeof words};
  }

  Connection sender_;
  Connection receiver_;
};

TEST_F(Stream, KeepsMessagesOfAnySizeApart) {
  const std::vector<size_t> sizes = {0, 1, 0, 16 << 10, (16 << 10) + 1, 20 << 20, 15, 0};
  const auto text = [](size_t size) { return std::string(size, static_cast<char>(size % 97)); };
  for (const size_t size : sizes) sender_.send({static_cast<int64_t>(size), text(size)});
  for (const size_t size : sizes) {
    const Message message = next().value_or(Message{-1});
    EXPECT_EQ(message.tag, size);
    EXPECT_TRUE(message.bytes == text(size));
  }
}

TEST_F(Stream, PutsTogetherAMessageThatComesByteByByte) {
  for (const char byte : header(7, 3) + "ab") {
    send_raw({&byte, 1});
    EXPECT_FALSE(receiver_.receive());
  }
  send_raw("c");
  EXPECT_EQ(next().value_or(Message{}).bytes, "abc");
}

TEST_F(Stream, ClosesOnAHeaderOverTheLimit) {
  send_raw(header(7, kMaxMessageBytes + 1));
  EXPECT_FALSE(next());
}

TEST_F(Stream, DeliversWhatCameBeforeTheEndButNoPartOfAMessage) {
  send_raw(header(1, 2) + "ok" + header(2, 5) + "cut");
  sender_ = {};
  EXPECT_EQ(next().value_or(Message{}).bytes, "ok");
  EXPECT_FALSE(next());
}

TEST(Pairing, AdmitsOnlyWhoeverHasTheSecret) {
  const FileDescriptor listener = listen_tcp({"127.0.0.1", 0});
  const std::string secret = make_secret();
  auto answered = std::async(std::launch::async, [&] { return pair_up(0, listener, secret); });
  EXPECT_FALSE(pair_up(1, listener, make_secret(), std::chrono::milliseconds(100)));
  EXPECT_TRUE(pair_up(1, listener, secret));
  EXPECT_TRUE(answered.get());
}

}  // namespace
}  // namespace tarry::backend
