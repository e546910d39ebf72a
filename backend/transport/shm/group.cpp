#include "backend/transport/shm/group.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace tarry::backend::shm {
namespace {

template <typename Call>
int uninterrupted(Call call) {
  int result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

Group::Group(Mesh& mesh, int number, std::vector<int> world_ranks)
    : roster_(mesh, number, std::move(world_ranks)),
      memory_(nullptr, Unmap{Layout::bytes(roster_.size())}),
      is_pipe_open_(static_cast<size_t>(roster_.size()) * roster_.size()) {
  if (roster_.size() == 1) {
    map({});
  } else {
    map(roster_.rank() == 0 ? create_memory() : receive_memory());
  }
  mesh.add_listener(this);
}

Group::~Group() { roster_.mesh().remove_listener(this); }

void Group::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

// Touching a page that cannot be allocated raises SIGBUS, so pages are asked for before their use.
FileDescriptor Group::create_memory() const {
  const size_t bytes = Layout::bytes(roster_.size());
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {  // Or else SIGXFSZ.
    refuse("create", fmt::format("its {} bytes exceed the limit on file size (ulimit -f)", bytes));
  }
  const std::string name = fmt::format("tarry-group-{}", roster_.number());
  FileDescriptor file(check(memfd_create(name.c_str(), MFD_CLOEXEC), "create"));
  check(fchmod(file.get(), S_IRUSR | S_IWUSR), "create");
  check(ftruncate(file.get(), static_cast<off_t>(bytes)), "create");
  const auto slots = static_cast<off_t>(Layout::pipes_offset(roster_.size()));
  check(uninterrupted([&] { return fallocate(file.get(), 0, 0, slots); }), "allocate");

  for (int member = 1; member < roster_.size(); ++member) {
    FileDescriptor copy(check(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "pass on"));
    roster_.mesh().post_file(roster_.world_rank(member), roster_.number(), roster_.description(),
                             std::move(copy));
  }
  return file;
}

FileDescriptor Group::receive_memory() const {
  std::optional<Message> message =
      roster_.mesh().receive_file(roster_.world_rank(0), roster_.number(),
                                  fmt::format("the creation of group {}", roster_.number()));
  roster_.confirm(message ? std::optional(message->bytes) : std::nullopt);
  if (!message || !message->file) refuse("receive", std::generic_category().message(EMFILE));
  return std::move(message->file);
}

// A member that is alone has no file, and uses ordinary memory.
void Group::map(const FileDescriptor& file) {
  void* address = mmap(nullptr, Layout::bytes(roster_.size()), PROT_READ | PROT_WRITE,
                       file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file.get(), 0);
  const int result = address == MAP_FAILED ? -1 : 0;
  file ? check(result, "map") : check_call(result, "connect", "allocate memory for a group");
  memory_.reset(static_cast<std::byte*>(address));
}

Pipe& Group::open_pipe(int from, int to) {
  Pipe& pipe = layout().pipe(from, to);
  auto is_open = is_pipe_open_[static_cast<size_t>(from) * roster_.size() + to];
  if (is_open || roster_.size() == 1) return pipe;

  auto* start = reinterpret_cast<std::byte*>(&pipe);
  const size_t lead = (start - memory_.get()) % sysconf(_SC_PAGESIZE);
  const int result = uninterrupted(
      [&] { return madvise(start - lead, lead + sizeof(Pipe), MADV_POPULATE_WRITE); });
  // Linux before 5.14 does not know the advice. EFAULT stands for the SIGBUS that was avoided.
  if (result < 0 && errno != EINVAL) refuse("allocate", std::generic_category().message(ENOMEM));
  is_open = true;
  return pipe;
}

int Group::check(int result, std::string_view action) const {
  if (result < 0) refuse(action, std::generic_category().message(errno));
  return result;
}

void Group::refuse(std::string_view action, std::string_view cause) const {
  fail("job",
       "rank {} cannot {} the shared memory of group {}: {}. TARRY_TRANSPORT=gloo does without it",
       roster_.mesh().rank(), action, roster_.number(), cause);
}

void Group::on_bad_news() noexcept {
  layout().step_bell().ring();
  self().exchange_bell.ring();
  self().network_bell.ring();
}

}  // namespace tarry::backend::shm
