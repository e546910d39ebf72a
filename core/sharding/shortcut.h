// Remembers how each op ran that moved nothing between ranks. To work that out again would cost
// several times as much as to record the op.
#pragma once

#include "core/record/record.h"
#include "core/sharding/sharding.h"
#include "ir/hash.h"

namespace tarry::core {

// A call that is the same op on views of what this rank holds already.
struct Shortcut {
  std::vector<Array> views;  // By operand, and with no storage.
  std::vector<ir::Type> declared;
  std::vector<ShardingPtr> results;

  // Each takes a call with the signature that it was kept under. The first is for one result.
  Array record(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs) const;
  std::vector<Array> record_many(const ir::OpDef& op, ArrayRef<Argument> arguments,
                                 IntArrayRef attrs) const;
};

// Covers all that decides how a primitive runs, but for the values of scalars.
ir::Digest signature_of(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                        ArrayRef<ir::Type> declared);

// Any thread may call these. A shortcut may be forgotten at any time.
std::shared_ptr<const Shortcut> find_shortcut(ir::Digest signature);
void keep_shortcut(ir::Digest signature, Shortcut shortcut);

}  // namespace tarry::core
