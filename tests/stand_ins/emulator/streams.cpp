// A stream's clock says what its next work must follow, so an event is a copy of that clock and a
// wait is a merge. The same clocks tell the worker what may run and the history what races.
#include "tests/stand_ins/emulator/streams.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string_view>
#include <thread>

#include "tests/stand_ins/controls.h"
#include "tests/stand_ins/emulator/machine.h"
#include "tests/stand_ins/emulator/races.h"

namespace tarry::stand_in {
namespace {

using std::chrono::microseconds;
using Lock = std::unique_lock<std::mutex>;

constexpr microseconds kLongestNap{200};
constexpr microseconds kShortestBackOff{20};
constexpr microseconds kLongestBackOff{1000};

struct Queued {
  Work work;
  std::shared_ptr<const Step> step;
  bool started = false;
};

struct Stream {
  size_t index;
  int device;
  bool non_blocking;
  int priority;
  Clock clock = {};
};

struct Event {
  int device;
  std::optional<Clock> record = std::nullopt;
};

// Pinned memory that the host must leave alone until it has seen `reader` finish.
struct Loan {
  std::shared_ptr<const Step> reader;
  std::string_view bytes;
  size_t hash;
  Clock host;  // When the loan was made.
};

struct Device {
  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable has_progressed;

  // Handles are serial numbers, so a destroyed one never comes back to life.
  uintptr_t next_handle = 0x1000;
  size_t streams_made = 0;
  std::map<cudaStream_t, Stream> streams;
  std::map<cudaEvent_t, Event> events;

  std::map<size_t, std::deque<Queued>> queues;  // By stream. None is empty.
  const Queued* running = nullptr;
  Clock enqueued;
  Clock host;  // What some host thread has seen finish.
  History history;
  std::vector<Loan> loans;
  int waiting_for_peers = 0;
  bool held = false;
  std::atomic<int> crash = 0;

  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(next_handle++);  // NOLINT(performance-no-int-to-ptr)
  }

  Stream& live_stream(cudaStream_t handle, const std::string& user) {
    if (handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
      breach(user + " uses a default stream, which non-blocking streams do not wait for");
    }
    const auto found = streams.find(handle);
    if (found == streams.end()) breach(user + " uses a stream that is destroyed or was never made");
    return found->second;
  }

  // The stream, about to take something that follows all that the host has seen.
  Stream& use_stream(cudaStream_t handle, const std::string& user) {
    Stream& stream = live_stream(handle, user);
    if (!stream.non_blocking) breach(user + " uses a blocking stream");
    if (stream.device != current_device()) {
      breach(user + " uses a stream of device " + std::to_string(stream.device) +
             " from a thread whose current device is " + std::to_string(current_device()));
    }
    stream.clock.merge(host);
    return stream;
  }

  Event& live_event(cudaEvent_t handle, const std::string& user) {
    const auto found = events.find(handle);
    if (found == events.end()) breach(user + " uses an event that is destroyed or was never made");
    return found->second;
  }

  // Whether all the work that `point` counts has finished, leaving `except` aside.
  bool has_reached(const Clock& point, const Queued* except = nullptr) const {
    return std::ranges::none_of(queues, [&](const auto& entry) {
      const Queued& head = entry.second.front();
      return &head != except && head.step->is_before(point);
    });
  }

  void check_loan(const Loan& loan) const {
    if (std::hash<std::string_view>()(loan.bytes) == loan.hash) return;
    if (history.is_written_after(loan.host, loan.bytes.data(), loan.bytes.size())) return;
    breach("the host changed pinned memory before it had seen the end of " + loan.reader->name +
           ", which " + describe({loan.bytes.data(), loan.bytes.size()}));
  }

  void put_host_after(const Clock& point) {
    host.merge(point);
    std::erase_if(loans, [&](const Loan& loan) {
      if (!loan.reader->is_before(host)) return false;
      check_loan(loan);
      return true;
    });
  }

  void check_may_wait(const std::string& what) const {
    if (waiting_for_peers == 0 || crash != 0) return;
    for (const auto& [stream, queue] : queues) {
      for (const Queued& queued : queue) {
        if (!queued.work.waits_for_peers) continue;
        breach(what + " may wait for the device while " + queued.work.name +
               " waits for peers, which can deadlock");
      }
    }
  }

  void start(Queued& queued) {
    queued.started = true;
    for (const Access& access : queued.work.accesses) history.add(queued.step, access);
    for (const Loan& loan : loans) {
      if (loan.reader == queued.step) check_loan(loan);
    }
  }

  // Gives the head of a queue one turn, and says whether it finished.
  bool advance(Queued& head, Lock& lock) {
    if (!head.started) start(head);
    running = &head;
    lock.unlock();
    const bool finished = !head.work.advance || head.work.advance();
    if (finished) head.work.advance = nullptr;  // What it holds is destroyed outside the lock.
    lock.lock();
    running = nullptr;
    if (!finished) return false;

    waiting_for_peers -= head.work.waits_for_peers;
    const auto queue = queues.find(head.step->stream);
    queue->second.pop_front();
    if (queue->second.empty()) queues.erase(queue);
    has_progressed.notify_all();
    return true;
  }

  bool may_run() const { return !held && crash == 0 && !queues.empty(); }

  // Tries what may run, in random order, until one piece finishes.
  bool finish_one(std::mt19937_64& random, Lock& lock) {
    std::vector<Queued*> heads;
    for (auto& [stream, queue] : queues) {
      if (has_reached(queue.front().step->clock, &queue.front())) heads.push_back(&queue.front());
    }
    std::ranges::shuffle(heads, random);
    return std::ranges::any_of(heads,
                               [&](Queued* head) { return may_run() && advance(*head, lock); });
  }

  [[noreturn]] void work() {
    open_device_memory();
    std::fesetenv(FE_DFL_ENV);
    std::mt19937_64 random(machine().seed);
    microseconds back_off = kShortestBackOff;
    Lock lock(mutex);
    while (true) {
      if (!may_run()) {
        has_work.wait(lock, [&] { return may_run(); });
        // The host gets ahead, as it does of a GPU, and leaves a choice of what to run.
        lock.unlock();
        std::this_thread::sleep_for(microseconds(random() % kLongestNap.count()));
        lock.lock();
      } else if (finish_one(random, lock)) {
        back_off = kShortestBackOff;
      } else {
        has_work.wait_for(lock, back_off);
        back_off = std::min(2 * back_off, kLongestBackOff);
      }
    }
  }
};

// Never destroyed, since calls and work go on while the process exits.
Device& device() {
  static auto* const kDevice = new Device;
  return *kDevice;
}

}  // namespace

cudaStream_t create_stream(bool non_blocking, int priority) {
  const Lock lock(device().mutex);
  if (device().streams_made == 0) std::thread([] { device().work(); }).detach();
  const auto handle = device().new_handle<cudaStream_t>();
  device().streams[handle] = {device().streams_made++, current_device(), non_blocking, priority};
  return handle;
}

void destroy_stream(cudaStream_t stream) {
  const Lock lock(device().mutex);
  device().live_stream(stream, "cudaStreamDestroy");
  device().streams.erase(stream);
}

std::vector<int> stream_priorities() {
  const Lock lock(device().mutex);
  std::vector<int> priorities;
  for (const auto& [handle, stream] : device().streams) priorities.push_back(stream.priority);
  return priorities;
}

cudaEvent_t create_event() {
  const Lock lock(device().mutex);
  const auto handle = device().new_handle<cudaEvent_t>();
  device().events[handle] = {current_device()};
  return handle;
}

void destroy_event(cudaEvent_t event) {
  const Lock lock(device().mutex);
  device().live_event(event, "cudaEventDestroy");
  device().events.erase(event);
}

void record_event(cudaEvent_t event, cudaStream_t stream) {
  const Lock lock(device().mutex);
  const Stream& source = device().use_stream(stream, "cudaEventRecord");
  Event& target = device().live_event(event, "cudaEventRecord");
  if (target.device != source.device) {
    breach("cudaEventRecord puts an event of device " + std::to_string(target.device) +
           " on a stream of device " + std::to_string(source.device));
  }
  target.record = source.clock;
}

void wait_for_event(cudaStream_t stream, cudaEvent_t event) {
  const Lock lock(device().mutex);
  const std::optional<Clock>& record = device().live_event(event, "cudaStreamWaitEvent").record;
  if (!record) breach("cudaStreamWaitEvent waits for an event that was never recorded");
  device().use_stream(stream, "cudaStreamWaitEvent").clock.merge(*record);
}

bool query_event(cudaEvent_t event) {
  const Lock lock(device().mutex);
  const std::optional<Clock>& record = device().live_event(event, "cudaEventQuery").record;
  if (!record) return true;
  if (!device().has_reached(*record)) return false;
  device().put_host_after(*record);
  return true;
}

void enqueue(cudaStream_t stream, Work work) {
  const Lock lock(device().mutex);
  Stream& target = device().use_stream(stream, work.name);
  target.clock.tick(target.index);
  device().enqueued.tick(target.index);
  auto step =
      std::make_shared<const Step>(Step{work.name, target.index, target.device, target.clock});

  std::erase_if(work.accesses, [](const Access& access) { return access.bytes == 0; });
  for (const Access& access : work.accesses) {
    if (check_bounds(work.name, access, target.device).pinned && !access.writes) {
      const std::string_view bytes(static_cast<const char*>(access.data), access.bytes);
      device().loans.push_back({step, bytes, std::hash<std::string_view>()(bytes), device().host});
    }
  }
  device().waiting_for_peers += work.waits_for_peers;
  device().queues[target.index].push_back({std::move(work), std::move(step)});
  device().has_work.notify_one();
}

void add_accesses(const std::vector<Access>& accesses) {
  const Lock lock(device().mutex);
  const std::shared_ptr<const Step>& step = device().running->step;
  for (const Access& access : accesses) {
    check_bounds(step->name, access, step->device);
    device().history.add(step, access);
  }
}

void check_may_wait(const std::string& what) {
  const Lock lock(device().mutex);
  device().check_may_wait(what);
}

void wait_for_device(const char* function) {
  Lock lock(device().mutex);
  device().check_may_wait(function);
  const Clock goal = device().enqueued;
  device().has_progressed.wait(lock,
                               [&] { return !device().may_run() || device().has_reached(goal); });
}

void wait_and_release(const char* function, const Allocation& allocation) {
  Lock lock(device().mutex);
  device().check_may_wait(function);
  const Clock goal = device().enqueued;
  device().has_progressed.wait(lock,
                               [&] { return crash_status() != 0 || device().has_reached(goal); });
  if (crash_status() != 0) return;
  device().put_host_after(goal);
  device().history.forget(allocation.data, allocation.bytes);
  release(allocation);
}

void hold_device(bool held) {
  const Lock lock(device().mutex);
  device().held = held;
  device().has_work.notify_one();
  device().has_progressed.notify_all();
}

void crash_device(int status) {
  const Lock lock(device().mutex);
  device().crash = status;
  device().has_progressed.notify_all();
}

int crash_status() { return device().crash; }

}  // namespace tarry::stand_in
