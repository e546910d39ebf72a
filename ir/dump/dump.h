// What one rank's dump holds. dump.proto has the form that it takes in a file.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "ir/compile.h"
#include "ir/dump/history.h"
#include "ir/timeline.h"

namespace tarry::ir::dump {

inline constexpr std::string_view kMagic = "\x89TARRY\r\n";
inline constexpr uint32_t kVersion = 1;
inline constexpr int64_t kMaxFileBytes = int64_t{512} << 20;
inline constexpr int64_t kMaxRecordBytes = int64_t{64} << 20;

struct Header {
  std::string program = {};
  std::string job = {};
  int rank = 0;
  int world_size = 1;
  int64_t started_ms = 0;
  bool is_from_start = true;
};

struct Call {
  std::string name;  // Empty outside any call, as at exit.
  std::string line;
  std::string module = {};
};

struct Compiled {
  std::string device;
  CompileOptions options;
  Graph recorded;
  std::optional<Plan> plan = {};  // Empty if either graph is not legal,
  std::string problem = {};       // and then this says why.
};

// All the flushes of one plan that had the same cause and were recorded by the same calls.
struct Flush {
  int32_t plan = 0;
  std::string cause;
  int32_t call = 0;
  std::vector<int32_t> calls = {};  // By node, as recorded.
};

struct Group {
  std::vector<int> ranks;
  int64_t missed = 0;  // Its collectives from before the dump began.
};

enum class Ending : uint8_t {
  kOpen,     // The rank crashed, was killed, or is still running.
  kStopped,  // The dump ended before the program did.
  kExited,
  kFailed,
};

// All that changes from one step to the next.
struct Summary {
  Ending ending = Ending::kOpen;
  std::string failure;
  std::string whereabouts;  // Given only at the end, or while the rank is flushing nothing.
  std::map<int, Group> groups;
  History history;
  std::vector<int64_t> compilations;      // By plan.
  std::map<int32_t, Timeline> timelines;  // By flush: a typical run, if they were measured.
  int64_t launches = 0;
  int64_t peak_bytes = 0;
};

// What the graphs of a dump point to, in place of a program's literals and ops.
struct Vocabulary {
  std::set<std::string, std::less<>> texts;
  std::map<std::string_view, OpDef> users_ops;
};

struct Dump {
  Header header;
  std::vector<Call> calls;
  std::vector<Compiled> plans;
  std::vector<Flush> flushes;
  Summary summary;
  bool has_summary = true;  // If not, one is made up in which each flush came once.
  std::string damage;       // Why the file ends early, if it does.
  std::shared_ptr<Vocabulary> vocabulary = std::make_shared<Vocabulary>();
};

}  // namespace tarry::ir::dump
