#include "tools/launcher/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

namespace tarry::launcher {
namespace {

using backend::check_call;

// A pipe holds this much, so one read empties it. A longer line is handed over in parts.
constexpr size_t kBufferBytes = 64 << 10;

std::vector<std::string> merge_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

// Everything that the child needs between fork and exec, where it must not allocate.
class Child {
 public:
  explicit Child(const ProcessSpec& spec)
      : spec_(spec),
        environment_(merge_environment(spec.environment)),
        argv_(pointers_to(spec.command)),
        envp_(pointers_to(environment_)) {
    CPU_ZERO(&cores_);
    for (const int core : spec.cores) CPU_SET(core, &cores_);
  }

  // Returns only on failure, with errno set.
  void exec(int output, int lifeline) const {
    setsid();
    die_with_launcher(lifeline);
    if (!spec_.cores.empty()) sched_setaffinity(0, sizeof cores_, &cores_);
    if (!spec_.keep_stdin) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (spec_.capture_stdout) dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvpe(argv_[0], argv_.data(), envp_.data());
  }

 private:
  void die_with_launcher(int lifeline) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher_) _exit(EXIT_FAILURE);
    // That spares the rank's children, and under a wrapper script the real rank is one of them.
    // This has the kernel kill the whole group when the launcher's end of the pipe closes.
    fcntl(lifeline, F_SETOWN, -getpid());
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC);
    fcntl(lifeline, F_SETFD, 0);
  }

  const ProcessSpec& spec_;
  std::vector<std::string> environment_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  cpu_set_t cores_;
  pid_t launcher_ = getpid();
};

}  // namespace

Pipe::Pipe() {
  int ends[2];
  check_call(pipe2(ends, O_CLOEXEC), "launch", "create a pipe");
  reader = FileDescriptor(ends[0]);
  writer = FileDescriptor(ends[1]);
}

Process::Process(const ProcessSpec& spec, LineHandler on_line) : on_line_(std::move(on_line)) {
  const Child child(spec);
  Pipe output;
  Pipe lifeline;
  Pipe exec_error;
  id_ = check_call(fork(), "launch", "start a process");
  if (id_ == 0) {
    child.exec(output.writer.get(), lifeline.reader.get());
    const int error = errno;
    _exit(write(exec_error.writer.get(), &error, sizeof error) > 0 ? EXIT_FAILURE : error);
  }

  exec_error.writer = {};
  int error = 0;
  if (read(exec_error.reader.get(), &error, sizeof error) > 0) {
    kill_and_reap();
    throw CannotRun(fmt::format("[launch] cannot run \"{}\": {}", spec.command.front(),
                                std::generic_category().message(error)),
                    error == ENOENT);
  }
  lifeline_ = std::move(lifeline.writer);
  output_ = std::move(output.reader);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
}

Process::~Process() { kill_and_reap(); }

void Process::kill_and_reap() const {
  signal_all(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal_all(int signal) const { kill(-id_, signal); }

// The process is left a zombie until the end, so that its number cannot pass to a stranger while
// its group may still be signalled.
std::optional<Exit> Process::exit() const {
  siginfo_t info{};
  if (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
    return std::nullopt;
  }
  if (info.si_code == CLD_EXITED) return Exit{.status = info.si_status};
  return Exit{.status = 128 + info.si_status, .signal = info.si_status};
}

void Process::read_output() {
  char buffer[kBufferBytes];
  const ssize_t size = read(output_.get(), buffer, sizeof buffer);
  if (size == 0) output_ = {};
  if (size > 0) unfinished_line_.append(buffer, size);

  std::string_view rest = unfinished_line_;
  for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    on_line_(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  unfinished_line_.erase(0, unfinished_line_.size() - rest.size());
  if (!output_ || unfinished_line_.size() >= kBufferBytes) flush_line();
}

void Process::close_output() {
  if (output_) read_output();
  output_ = {};
  flush_line();
}

void Process::flush_line() {
  if (!unfinished_line_.empty()) on_line_(std::exchange(unfinished_line_, {}));
}

}  // namespace tarry::launcher
