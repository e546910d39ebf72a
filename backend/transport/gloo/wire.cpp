// The only file that sees Gloo. Left to itself, Gloo trusts whoever connects first, aborts when an
// exception reaches its thread, raises SIGPIPE, and can wait for only one buffer at a time. Its TCP
// classes are open to subclasses, which mend all four here.
#include "backend/transport/gloo/wire.h"

#include <gloo/transport/tcp/context.h>
#include <gloo/transport/tcp/device.h>
#include <gloo/transport/tcp/pair.h>
#include <gloo/transport/tcp/unbound_buffer.h>
#include <sys/eventfd.h>

#include <csignal>
#include <future>

#include "backend/prompt_thread.h"

namespace tarry::backend::gloo {
namespace {

namespace tcp = ::gloo::transport::tcp;

// Keeps SIGPIPE from this thread, and for good from any thread that it starts meanwhile.
class SigpipeShield {
 public:
  SigpipeShield() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  // Gloo does not report the write that raised one, so this always looks.
  ~SigpipeShield() {
    const timespec no_wait{};
    sigtimedwait(&sigpipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  SigpipeShield(const SigpipeShield&) = delete;
  SigpipeShield& operator=(const SigpipeShield&) = delete;

 private:
  sigset_t sigpipe_{};
  sigset_t before_{};
};

// Runs work on Gloo's thread, between two of its events.
class Errand final : tcp::Handler {
 public:
  explicit Errand(tcp::Device& device)
      : device_(device), event_(check_call(eventfd(1, EFD_CLOEXEC), "job", "create an event")) {}

  void run(std::function<void()> work) {
    work_ = std::packaged_task<void()>(std::move(work));
    std::future<void> result = work_.get_future();
    is_due_ = true;
    device_.registerDescriptor(event_.get(), EPOLLIN | EPOLLONESHOT, this);
    result.wait();
    device_.unregisterDescriptor(event_.get(), this);
    result.get();
  }

 private:
  void handleEvents(int /*events*/) override {
    if (is_due_.exchange(false)) std::exchange(work_, {})();
  }

  tcp::Device& device_;
  FileDescriptor event_;
  std::packaged_task<void()> work_;
  std::atomic<bool> is_due_ = false;
};

class Buffer final : public tcp::UnboundBuffer {
 public:
  Buffer(const std::shared_ptr<tcp::Context>& context, std::span<std::byte> bytes, Doorbell& bell)
      : tcp::UnboundBuffer(context, bytes.data(), bytes.size()), bell_(bell) {}

  // Passes on the news, if there is any. Needs the wire's lock, as does all that changes the
  // counts.
  bool settle() {
    if (sendCompletions_ + recvCompletions_ == 0) return false;
    has_finished_ = true;
    wake();
    return true;
  }
  void wake() { bell_.ring(); }
  bool has_finished() const { return has_finished_; }

 private:
  Doorbell& bell_;
  std::atomic<bool> has_finished_ = false;
};

class Pair final : public Wire, tcp::Pair {
 public:
  // For Gloo's thread only. The base class opens a port, which is closed again here before that
  // thread can accept a caller on it.
  Pair(const std::shared_ptr<tcp::Context>& context, tcp::Device& device, int peer, int socket)
      : tcp::Pair(context.get(), &device, peer, ::gloo::kNoTimeout), shared_context_(context) {
    tcp::Pair::changeState(CLOSED);
    device.registerDescriptor(socket, EPOLLIN, this);
    fd_ = socket;
    state_ = CONNECTED;
  }

  std::unique_ptr<Parcel> send(uint64_t tag, std::span<const std::byte> bytes,
                               Doorbell& bell) override {
    return post({const_cast<std::byte*>(bytes.data()), bytes.size()}, bell,
                [&](Buffer* buffer) { tcp::Pair::send(buffer, tag, 0, bytes.size()); });
  }

  std::unique_ptr<Parcel> receive(uint64_t tag, std::span<std::byte> bytes,
                                  Doorbell& bell) override {
    return post(bytes, bell,
                [&](Buffer* buffer) { tcp::Pair::recv(buffer, tag, 0, bytes.size()); });
  }

  void catch_up() override {
    const std::lock_guard lock(mutex_);
    const SigpipeShield shield;
    attempt([&] { tcp::Pair::handleEvents(EPOLLIN); });
  }

  bool is_closed() const override { return is_closed_; }

  // For Gloo's thread only, and before this is destroyed.
  void retire() {
    const std::lock_guard lock(mutex_);
    state_ = CLOSED;
    unwatch();
  }

 private:
  using tcp::Pair::send;

  class Posted final : public Parcel {
   public:
    Posted(Pair& pair, std::span<std::byte> bytes, Doorbell& bell)
        : pair_(pair), buffer_(pair.shared_context_, bytes, bell) {}
    ~Posted() override { pair_.withdraw(buffer_); }

    bool has_finished() const override { return buffer_.has_finished(); }
    Buffer* buffer() { return &buffer_; }

   private:
    Pair& pair_;
    Buffer buffer_;
  };

  template <typename Start>
  std::unique_ptr<Parcel> post(std::span<std::byte> bytes, Doorbell& bell, Start start) {
    auto parcel = std::make_unique<Posted>(*this, bytes, bell);
    const std::lock_guard lock(mutex_);
    unfinished_.push_back(parcel->buffer());
    const SigpipeShield shield;
    attempt([&] { start(parcel->buffer()); });
    return parcel;
  }

  // Takes the lock even for a buffer that has finished, whose bell may still be ringing.
  void withdraw(Buffer& buffer) {
    const std::lock_guard lock(mutex_);
    if (std::erase(unfinished_, &buffer) == 0) return;
    changeState(CLOSED);
    settle();
  }

  void handleEvents(int events) override {
    const std::lock_guard lock(mutex_);
    attempt([&] { tcp::Pair::handleEvents(events); });
    if (state_ == CLOSED) unwatch();
  }

  // The rest need the lock.

  // Gloo only ever closes a connected pair. Its way would wait for its thread, which may be waiting
  // for the lock. A shutdown wakes that thread instead, and it then stops watching the socket.
  void changeState(state next) noexcept override {
    state_ = next;
    shutdown(fd_, SHUT_RDWR);
  }

  void unwatch() {
    if (fd_ >= 0) device_->unregisterDescriptor(std::exchange(fd_, -1), this);
  }

  template <typename Work>
  void attempt(Work work) {
    try {
      if (state_ != CLOSED) work();
    } catch (const std::exception&) {
      changeState(CLOSED);
    }
    settle();
  }

  void settle() {
    std::erase_if(unfinished_, [](Buffer* buffer) { return buffer->settle(); });
    if (state_ != CLOSED || is_closed_.exchange(true)) return;
    for (Buffer* buffer : unfinished_) buffer->wake();
  }

  std::shared_ptr<tcp::Context> shared_context_;
  // Held around every call into the base class. Gloo's thread sleeps on this lock, whereas it would
  // spin on Gloo's own, and keep the holder from a core that they share.
  std::mutex mutex_;
  std::vector<Buffer*> unfinished_;
  std::atomic<bool> is_closed_ = false;
};

std::shared_ptr<tcp::Device> start_device(const std::string& address) {
  const SigpipeShield shield;
  return std::static_pointer_cast<tcp::Device>(tcp::CreateDevice(address.c_str()));
}

}  // namespace

struct Wires::State {
  State(const std::string& address, int rank, int size)
      : device(start_device(address)),
        context(std::static_pointer_cast<tcp::Context>(device->createContext(rank, size))),
        errand(*device),
        pairs(size) {}
  ~State() {
    errand.run([this] {
      for (const std::unique_ptr<Pair>& pair : pairs) {
        if (pair) pair->retire();
      }
    });
    // The batch of events that brought that errand may hold more for the pairs. The next one
    // cannot.
    errand.run([this] { pairs.clear(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  std::shared_ptr<tcp::Device> device;
  std::shared_ptr<tcp::Context> context;
  Errand errand;
  std::vector<std::unique_ptr<Pair>> pairs;
};

Wires::Wires(const std::string& address, int rank, std::span<const FileDescriptor> sockets) {
  const int size = static_cast<int>(sockets.size());
  try {
    state_ = std::make_unique<State>(address, rank, size);
    state_->errand.run([&] {
      make_this_thread_prompt();
      for (int peer = 0; peer < size; ++peer) {
        if (!sockets[peer]) continue;
        state_->pairs[peer] =
            std::make_unique<Pair>(state_->context, *state_->device, peer, sockets[peer].get());
      }
    });
  } catch (const std::exception& error) {
    fail("job", "rank {} cannot start Gloo on {}: {}", rank, address, error.what());
  }
}

Wires::~Wires() = default;

Wire& Wires::to(int peer) const { return *state_->pairs[peer]; }

}  // namespace tarry::backend::gloo
