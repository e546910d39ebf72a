#include "tools/inspect/input.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "ir/dump/printable.h"
#include "ir/dump/read.h"
#include "ir/illegal_graph.h"
#include "ir/ops/ops.h"
#include "ir/text.h"

namespace tarry::inspect {
namespace {

namespace fs = std::filesystem;
using ir::dump::Dump;
using ir::dump::printable;

constexpr int64_t kMaxTextBytes = int64_t{64} << 20;
constexpr int64_t kEnoughForHeader = int64_t{256} << 10;

// Without the "[where] " that library errors begin with.
std::string cause_of(std::string message) {
  for (const std::string_view tag : {"[dump] ", "[parse] ", "[verify] ", "[shape] "}) {
    if (const size_t at = message.find(tag); at != std::string::npos) message.erase(at, tag.size());
  }
  return printable(message);
}

template <typename Read>
auto naming(const std::string& name, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    refuse("{}: {}", name, cause_of(error.msg()));
  }
}

// It may be a pipe.
std::string read_start(const fs::path& path, int64_t most) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) refuse("{}", std::strerror(errno));
  std::string bytes;
  std::vector<char> block(1 << 16);
  while (std::ssize(bytes) < most && std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) refuse("{}", std::strerror(errno));
  }
  return bytes;
}

std::string read_file(const fs::path& path) {
  std::error_code unknown;
  const uintmax_t size = fs::file_size(path, unknown);
  const bool is_large = !unknown && size > ir::dump::kMaxFileBytes;
  if (!unknown && !is_large && size > kMaxTextBytes &&
      !ir::dump::looks_like_dump(read_start(path, 1))) {
    refuse("it is no dump, and over the limit of {} MiB for text", kMaxTextBytes >> 20);
  }
  std::string bytes = is_large ? "" : read_start(path, ir::dump::kMaxFileBytes + 1);
  if (is_large || std::ssize(bytes) > ir::dump::kMaxFileBytes) {
    refuse("it is over the limit of {} MiB", ir::dump::kMaxFileBytes >> 20);
  }
  return bytes;
}

void check_is_text(std::string_view bytes) {
  if (bytes.empty()) refuse("it is empty");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    refuse("it is UTF-16 text; save it as UTF-8");
  }
  if (bytes.find('\0') != std::string_view::npos) refuse("it is neither a Tarry dump nor text");
  if (std::ssize(bytes) > kMaxTextBytes) {
    refuse("it is over the limit of {} MiB for text", kMaxTextBytes >> 20);
  }
}

bool is_planned(const ir::Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const ir::Node& node) {
    return node.proposal.join || node.proposal.want != ir::kNone || node.is(ir::ops::early);
  });
}

Dump dump_of_text(const std::string& name, std::string_view text) {
  check_is_text(text);
  const std::string base = fs::path(name).filename();
  Dump dump;
  dump.header.program = base;
  dump.summary.ending = ir::dump::Ending::kExited;
  dump.summary.compilations = {1};
  ir::dump::Compiled& compiled = dump.plans.emplace_back();
  compiled.device = "cpu";
  std::vector<size_t> lines;
  try {
    compiled.recorded = ir::parse_graph(text, &lines);
  } catch (const ir::IllegalGraph& error) {
    compiled.problem = "is not legal: " + cause_of(error.msg());
    return dump;
  }
  if (lines.empty()) refuse("it holds no node of a graph");
  compiled.options = {.optimize = !is_planned(compiled.recorded), .verify = true};
  compiled.plan = ir::compile(compiled.recorded, compiled.options);

  dump.calls.push_back({"", base});
  ir::dump::Flush& flush = dump.flushes.emplace_back(ir::dump::Flush{0, "the end of the text", 0});
  for (const size_t line : lines) {
    flush.calls.push_back(static_cast<int32_t>(dump.calls.size()));
    dump.calls.push_back({"", fmt::format("{}:{}", base, line)});
  }
  dump.summary.history = {{0}};
  dump.summary.launches = std::ssize(compiled.plan->slots.buckets);
  return dump;
}

struct Found {
  fs::path path;
  ir::dump::Header header = {};
};

std::vector<fs::path> list_dumps(const std::string& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".tarry" && entry.is_regular_file()) paths.push_back(entry);
  }
  if (error) refuse("{}: {}", printable(folder), error.message());
  if (paths.empty()) refuse("{}: the folder holds no *.tarry file", printable(folder));
  std::ranges::sort(paths);
  return paths;
}

// One rank's ruined file must not hide the others', and an earlier, larger job may have left some.
std::map<int, fs::path> find_ranks(const std::string& folder, Input& input) {
  std::vector<Found> found;
  for (const fs::path& path : list_dumps(folder)) {
    try {
      found.push_back({path, naming(printable(path.string()), [&] {
                         return ir::dump::read_header(read_start(path, kEnoughForHeader));
                       })});
    } catch (const Error& error) {
      input.unreadable.push_back(error.msg());
    }
  }
  if (found.empty()) refuse("{}", input.unreadable.front());
  for (const std::string& cause : input.unreadable) input.warnings.push_back(cause + "; left out");

  std::ranges::stable_sort(found, std::greater(),
                           [](const Found& f) { return f.header.started_ms; });
  const ir::dump::Header& latest = found.front().header;
  std::map<int, fs::path> paths;
  for (const auto& [path, header] : found) {
    const bool is_current = header.job == latest.job && header.world_size == latest.world_size;
    if (is_current && paths.try_emplace(header.rank, path).second) continue;
    input.warnings.push_back(printable(path.string()) + ": it is from an earlier run; left out");
  }
  return paths;
}

void add_rank(Input& input, const fs::path& path) {
  const std::string name = printable(path.string());
  const Rank& rank =
      input.ranks.emplace_back(read_rank(name, naming(name, [&] { return read_file(path); })));
  if (rank.dump.damage.empty()) return;
  input.warnings.push_back(
      fmt::format("{}: {}; read {}{}", name, rank.dump.damage,
                  counted(std::ssize(rank.dump.plans), "whole plan"),
                  rank.dump.has_summary ? "" : ", but not how often each ran"));
}

void check_wanted(const std::string& path, const std::vector<int>& wanted,
                  const std::vector<int>& present) {
  for (const int rank : wanted) {
    if (std::ranges::count(present, rank) > 0) continue;
    refuse("{}: there is no rank {}, only {}", printable(path), rank, list_text(present));
  }
}

}  // namespace

Rank read_rank(const std::string& name, std::string_view bytes) {
  Dump dump = naming(name, [&] {
    return ir::dump::looks_like_dump(bytes) ? ir::dump::read(bytes) : dump_of_text(name, bytes);
  });
  for (ir::dump::Compiled& compiled : dump.plans) compiled.problem = cause_of(compiled.problem);
  return {name, std::move(dump)};
}

Input load(const std::string& path, const std::vector<int>& wanted, size_t count) {
  std::error_code unknown;
  Input input;
  if (!fs::is_directory(path, unknown)) {
    add_rank(input, path);
    check_wanted(path, wanted, {input.ranks[0].number()});
    return input;
  }
  const std::map<int, fs::path> paths = find_ranks(path, input);
  std::vector<int> present;
  present.reserve(paths.size());
  for (const auto& [rank, file] : paths) present.push_back(rank);
  check_wanted(path, wanted, present);
  for (const auto& [rank, file] : paths) {
    if (wanted.empty() ? input.ranks.size() < count : std::ranges::count(wanted, rank) > 0) {
      add_rank(input, file);
    }
  }
  return input;
}

}  // namespace tarry::inspect
