#include "tests/hosts/program.h"

#include <arpa/inet.h>
#include <poll.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace tarry::test {
namespace {

namespace fs = std::filesystem;

std::set<Program*>& running() {
  static std::set<Program*> programs;
  return programs;
}

// From a line of /proc/net/tcp or tcp6, such as "0100007F:733C".
backend::Endpoint parse_endpoint(const std::string& text) {
  const size_t colon = text.find(':');
  uint32_t words[4] = {};
  for (size_t i = 0; i < colon / 8; ++i) words[i] = std::stoul(text.substr(8 * i, 8), nullptr, 16);
  char address[INET6_ADDRSTRLEN] = "";
  inet_ntop(colon == 8 ? AF_INET : AF_INET6, words, address, sizeof address);
  return {address, std::stoi(text.substr(colon + 1), nullptr, 16)};
}

// Empty if the process has gone.
std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

Command operator+(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Environment operator+(Environment first, Environment second) {
  second.merge(first);
  return second;
}

bool is_installed(const std::string& program) {
  return Program({"sh", "-c", "command -v \"$0\"", program}).status() == 0;
}

Program::Program(const Command& command, const Environment& environment)
    : process_(
          {.command = command, .environment = environment, .cores = {}, .capture_stdout = true},
          [this](std::string_view line) {
            output_ += fmt::format("{}\n", line);
            if (!failed_at_ && line.find("error: ") != line.npos) failed_at_ = Clock::now();
          }) {
  running().insert(this);
}

Program::~Program() { running().erase(this); }

std::string Program::await_output(const std::string& text) {
  const auto is_there = [&] { return output_.find(text) != std::string::npos; };
  await([&] { return is_there() || exit_; }, text);
  if (!is_there()) fail("program", "it exited without writing \"{}\":\n{}", text, output_);
  const size_t rest = output_.find(text) + text.size();
  return output_.substr(rest, output_.find('\n', rest) - rest);
}

int Program::status() {
  await([this] { return exit_.has_value(); }, "the exit");
  return exit_.value().status;
}

const std::string& Program::output() {
  status();
  return output_;
}

Clock::time_point Program::failed_at() {
  status();
  return failed_at_.value();
}

size_t Program::first_to_exit(const Program& first, const Program& second) {
  first.await([&] { return first.exit_ || second.exit_; }, "an exit");
  return first.exit_ ? 0 : 1;
}

std::vector<backend::Endpoint> Program::tcp_listeners() const {
  const fs::path folder = fmt::format("/proc/{}", id());
  std::set<std::string> files;
  std::error_code closed;
  for (const auto& entry : fs::directory_iterator(folder / "fd")) {
    files.insert(fs::read_symlink(entry, closed));
  }
  std::vector<backend::Endpoint> listeners;
  std::istringstream table(read_file(folder / "net/tcp") + read_file(folder / "net/tcp6"));
  for (std::string line; std::getline(table, line);) {
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    if (fields.size() > 9 && fields[3] == "0A" && files.contains("socket:[" + fields[9] + "]")) {
      listeners.push_back(parse_endpoint(fields[1]));
    }
  }
  return listeners;
}

void Program::await(const std::function<bool()>& is_done, const std::string& what) const {
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(2);
  while (!is_done()) {
    if (Clock::now() > deadline) fail("program", "waited in vain for {}:\n{}", what, output_);
    std::vector<pollfd> watched;
    for (const Program* each : running()) watched.push_back({each->process_.output(), POLLIN, 0});
    poll(watched.data(), watched.size(), 5);
    for (Program* each : running()) each->catch_up();
  }
}

void Program::catch_up() {
  if (exit_) return;
  exit_ = process_.exit();
  if (process_.output() >= 0) process_.read_output();
  if (!exit_) return;
  process_.close_output();
  if (!failed_at_) failed_at_ = Clock::now();
}

std::vector<std::string> processes_with(const std::string& variable) {
  std::vector<std::string> commands;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    if (read_file(entry.path() / "environ").find(variable + '\0') != std::string::npos) {
      commands.push_back(read_file(entry.path() / "cmdline"));
    }
  }
  return commands;
}

}  // namespace tarry::test
