#include "backend/cuda/stream.h"

#include <utility>

#include "backend/cpu/stream.h"

namespace tarry::backend::cuda {
namespace {

struct CudaEvent final : Event {
  Marker on_device;
  EventPtr on_host;
};

cudaStream_t create_stream(Context& context, StreamRole role) {
  context.bind();
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "ask for stream priorities");
  // Peers wait for a collective, so it should get multiprocessors as soon as any are free.
  const int priority = role == StreamRole::kComm ? greatest : least;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority), "create a stream");
  return stream;
}

}  // namespace

// Kernels report bad indices in pinned memory, which the follower passes on. That costs a healthy
// run no copy and no launch.
class CudaStream::Reports {
 public:
  struct Report {
    BadIndex* pinned;
    BadIndex* destination;
  };

  explicit Reports(Context& context) : context_(context) {}

  BadIndex* open(BadIndex* destination) {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) {
      lock.unlock();  // The follower may have to finish before the device is idle.
      std::byte* chunk = chunks_.emplace_back(context_.allocate_pinned(kChunkBytes)).get();
      lock.lock();
      for (size_t at = 0; at + sizeof(BadIndex) <= kChunkBytes; at += sizeof(BadIndex)) {
        spare_.push_back(new (chunk + at) BadIndex);
      }
    }
    open_.push_back({spare_.back(), destination});
    spare_.pop_back();
    return open_.back().pinned;
  }

  std::vector<Report> take_open() { return std::exchange(open_, {}); }

  void deliver(const std::vector<Report>& reports) {
    const std::lock_guard lock(mutex_);
    for (const auto& [pinned, destination] : reports) {
      if (!context_.has_failed()) *destination = std::exchange(*pinned, {});
      spare_.push_back(pinned);
    }
  }

 private:
  static constexpr size_t kChunkBytes = size_t{64} << 10;

  Context& context_;
  std::vector<std::shared_ptr<std::byte>> chunks_;
  std::vector<Report> open_;
  std::mutex mutex_;
  std::vector<BadIndex*> spare_;
};

CudaStream::CudaStream(Context& context, StreamRole role)
    : context_(context),
      stream_(create_stream(context, role), cudaStreamDestroy),
      queue_(context, stream_.get()),
      reports_(std::make_unique<Reports>(context)),
      follower_(cpu::make_thread_stream(StreamRole::kComm)) {}

CudaStream::~CudaStream() {
  mark();
  follower_ = nullptr;
  if (scratch_ != nullptr) context_.deallocate(scratch_);
}

void CudaStream::launch(const Kernel& kernel, const Frame& frame, BadIndex* bad_index) {
  if (context_.has_failed()) return;
  const auto& own = static_cast<const CudaKernel&>(kernel);
  const ProfilerRange range(own.name.c_str());
  context_.bind();
  latest_ = nullptr;
  const Launch launch{queue_, frame, scratch(own.scratch_bytes),
                      bad_index != nullptr ? reports_->open(bad_index) : nullptr};
  for (const Step& step : own.steps) step(launch);
}

// Freeing waits for the kernels that use the old block.
std::byte* CudaStream::scratch(int64_t bytes) {
  if (bytes <= scratch_bytes_) return scratch_;
  handle();  // Kernels that the queue holds back may use it too.
  if (scratch_ != nullptr) context_.deallocate(std::exchange(scratch_, nullptr));
  scratch_bytes_ = 0;
  scratch_ = context_.allocate(bytes);
  scratch_bytes_ = bytes;
  return scratch_;
}

cudaStream_t CudaStream::handle() {
  context_.bind();
  latest_ = nullptr;
  return queue_.stream();
}

// Holds the follower back until the GPU has got this far.
void CudaStream::mark() {
  if (latest_) return;
  watch([this, reports = reports_->take_open()](const Marker& marker) {
    context_.await(marker);
    reports_->deliver(reports);
  });
}

void CudaStream::watch(std::function<void(const Marker&)> callback) {
  cudaStream_t stream = handle();
  latest_ = context_.mark(stream);
  follower_->then([callback = std::move(callback), marker = latest_] { callback(marker); });
}

void CudaStream::then(std::function<void()> callback) {
  mark();
  follower_->then(std::move(callback));
  // The GPU is at work already, so a value that is ready must not wait for the end of the walk.
  commit();
}

EventPtr CudaStream::record() {
  mark();
  auto event = std::make_shared<CudaEvent>();
  event->on_device = latest_;
  event->on_host = follower_->record();
  return event;
}

void CudaStream::wait(EventPtr event) {
  const auto& own = static_cast<const CudaEvent&>(*event);
  if (!context_.has_failed()) {
    context_.expect(cudaStreamWaitEvent(handle(), own.on_device.get(), cudaEventWaitDefault),
                    "wait for an event");
  }
  follower_->wait(own.on_host);
}

}  // namespace tarry::backend::cuda
