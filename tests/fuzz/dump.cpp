#include <cstring>

#include "ir/dump/read.h"
#include "ir/dump/write.h"
#include "tests/fuzz/commands.h"

namespace tarry {
namespace {

// No mutation would get past a checksum.
std::string with_right_checksums(std::string_view bytes) {
  std::string mended(bytes.substr(0, ir::dump::kMagic.size() + 4));
  bytes.remove_prefix(mended.size());
  for (uint32_t length = 0; bytes.size() >= 8; bytes.remove_prefix(8 + length)) {
    std::memcpy(&length, bytes.data(), sizeof length);
    if (length > bytes.size() - 8) break;
    mended += ir::dump::framed(bytes.substr(8, length));
  }
  return mended.append(bytes);
}

// A peer that stopped one entry sooner, so that `check` has something to compare.
inspect::Rank peer_of(const inspect::Rank& rank) {
  ir::dump::Dump dump = rank.dump;
  ++dump.header.rank;
  if (!dump.summary.history.empty()) dump.summary.history.pop_back();
  return {"peer", std::move(dump)};
}

}  // namespace

void exercise(std::string_view bytes) {
  if (!ir::dump::looks_like_dump(bytes)) return;
  inspect::Input input{{inspect::read_rank("dump", with_right_checksums(bytes))}};
  input.ranks.push_back(peer_of(input.ranks[0]));
  run_a_command(input, std::hash<std::string_view>()(bytes));
}

}  // namespace tarry
