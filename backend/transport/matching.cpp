#include "backend/transport/matching.h"

#include "backend/transport/wording.h"

namespace tarry::backend {
namespace {

ir::Type type_of(const TypeRecord& record) {
  return {static_cast<ScalarType>(record.dtype), DimVector(IntArrayRef(record.shape, record.dims))};
}

template <typename Amount>
[[noreturn]] void report(std::string_view op, const Roster& roster, int from, const Amount& sent,
                         int to, const Amount& expected) {
  const int sender = roster.world_rank(from);
  const int receiver = roster.world_rank(to);
  fail(op, "{}{}", mismatched(sender, sent, receiver, expected),
       roster.mesh().roll_call({sender, receiver}));
}

}  // namespace

TypeRecord TypeRecord::of(const ir::Type& type) {
  TypeRecord record{static_cast<int64_t>(type.dtype), std::ssize(type.shape), {}};
  std::ranges::copy(type.shape, record.shape);
  return record;
}

void match_types(const Roster& roster, int from, const TypeRecord& sent, int to,
                 const TypeRecord& expected) {
  if (type_of(sent) == type_of(expected)) return;
  report("exchange", roster, from, ir::to_string(type_of(sent)), to,
         ir::to_string(type_of(expected)));
}

void write_counts(const CollectiveCall& call, int64_t* counts) {
  std::ranges::copy(call.receive_counts, std::ranges::copy(call.send_counts, counts).out);
}

int64_t match_counts(const Roster& roster, const std::function<const int64_t*(int)>& counts_of) {
  int64_t largest = 0;
  for (int from = 0; from < roster.size(); ++from) {
    for (int to = 0; to < roster.size(); ++to) {
      const int64_t sent = counts_of(from)[to];
      const int64_t expected = counts_of(to)[roster.size() + from];
      if (sent != expected) report("all_to_all", roster, from, sent, to, expected);
      largest = std::max(largest, sent);
    }
  }
  return largest;
}

}  // namespace tarry::backend
