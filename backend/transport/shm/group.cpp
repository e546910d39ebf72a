#include "backend/transport/shm/group.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <tarry/error.h>

#include "backend/transport/wording.h"

namespace tarry::backend::shm {
namespace {

// About the processor time that a sleep costs. Any longer, and a waiter would be taking the
// core from compute, or from the very rank that it waits for.
constexpr auto kSpinTime = std::chrono::microseconds(5);
// How long a sleeper takes to get going. Whoever woke it stays up for that long, or else the two
// would take turns to sleep through every step that follows.
constexpr auto kWakeTime = std::chrono::microseconds(60);

int find_own_rank(const Mesh& mesh, int number, const std::vector<int>& ranks) {
  std::vector<bool> seen(mesh.size());
  for (const int rank : ranks) {
    if (rank < 0 || rank >= mesh.size() || seen[rank]) {
      fail("connect", "group {} lists {}, but needs distinct ranks below {}", number,
           name_ranks(ranks), mesh.size());
    }
    seen[rank] = true;
  }
  if (!seen[mesh.rank()]) fail("connect", "rank {} is not in group {}", mesh.rank(), number);
  return static_cast<int>(std::find(ranks.begin(), ranks.end(), mesh.rank()) - ranks.begin());
}

}  // namespace

Group::Group(Mesh& mesh, int number, std::vector<int> world_ranks)
    : mesh_(mesh),
      world_ranks_(std::move(world_ranks)),
      rank_(find_own_rank(mesh, number, world_ranks_)),
      memory_(nullptr, Unmap{Layout::bytes(size())}) {
  const FileDescriptor file = rank_ == 0 ? create_memory(number) : receive_memory(number);
  void* address =
      mmap(nullptr, Layout::bytes(size()), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  check_call(address == MAP_FAILED ? -1 : 0, "connect", "map shared memory");
  memory_.reset(static_cast<std::byte*>(address));
  mesh_.add_listener(this);
}

Group::~Group() { mesh_.remove_listener(this); }

void Group::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

FileDescriptor Group::create_memory(int number) {
  const std::string name = fmt::format("tarry-group-{}", number);
  FileDescriptor file(
      check_call(memfd_create(name.c_str(), MFD_CLOEXEC), "connect", "create shared memory"));
  check_call(ftruncate(file.get(), static_cast<off_t>(Layout::bytes(size()))), "connect",
             "size shared memory");
  for (int member = 1; member < size(); ++member) {
    const int copy = check_call(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "connect", "share memory");
    mesh_.post_file(world_rank(member), number, name_ranks(world_ranks_), FileDescriptor(copy));
  }
  return file;
}

FileDescriptor Group::receive_memory(int number) {
  const int creator = world_rank(0);
  std::optional<Message> message =
      mesh_.receive_file(creator, number, fmt::format("the creation of group {}", number));
  if (!message) fail("connect", "rank {} left the job without creating group {}", creator, number);
  if (message->bytes != name_ranks(world_ranks_)) {
    fail("connect", "group {} has {} on rank {}, but {} on rank {}", number, message->bytes,
         creator, name_ranks(world_ranks_), mesh_.rank());
  }
  if (!message->file) {
    fail("connect", "rank {} has too many open files to join group {}", mesh_.rank(), number);
  }
  return std::move(message->file);
}

void Group::ring(Doorbell& bell) const {
  if (bell.ring()) last_woke_a_peer_ = Clock::now();
}

bool Group::spin_until(const std::function<bool()>& is_ready) const {
  const Clock::time_point end =
      std::max(Clock::now() + kSpinTime, last_woke_a_peer_.load() + kWakeTime);
  while (Clock::now() < end) {
    if (is_ready()) return true;
  }
  return false;
}

void Group::wait(std::string_view op, Doorbell& bell, const std::function<bool()>& is_ready,
                 const std::function<bool(int)>& is_awaited) const {
  if (is_ready() || spin_until(is_ready)) return;
  const Clock::time_point deadline = Clock::now() + mesh_.timeout();
  while (true) {
    const uint32_t ticket = bell.listen();
    // Bad news is read before the data and acted on after it, so that a peer which did its part
    // and then went does not spoil the call.
    const std::optional<std::string> failure = mesh_.failure();
    const std::vector<int> departed = world_ranks_where(
        [&](int member) { return mesh_.has_left(world_rank(member)) && is_awaited(member); });
    const Clock::time_point now = Clock::now();
    const std::vector<int> late =
        now < deadline ? std::vector<int>() : world_ranks_where(is_awaited);
    if (is_ready()) return;

    if (failure) throw Error(*failure);
    if (!departed.empty()) {
      fail(op, "{} left the job without making the call that rank {} is in", name_ranks(departed),
           mesh_.rank());
    }
    if (now >= deadline) {
      fail(op, "{}{}", timed_out(mesh_.rank(), mesh_.timeout(), late), mesh_.roll_call());
    }
    bell.sleep(ticket, deadline - now);
  }
}

std::vector<int> Group::world_ranks_where(const std::function<bool(int)>& holds) const {
  std::vector<int> ranks;
  for (int member = 0; member < size(); ++member) {
    if (holds(member)) ranks.push_back(world_rank(member));
  }
  return ranks;
}

void Group::on_bad_news() noexcept {
  layout().step_bell().ring();
  layout().member(rank_).exchange_bell.ring();
}

}  // namespace tarry::backend::shm
