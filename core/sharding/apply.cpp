#include "core/sharding/apply.h"

#include "core/record/call.h"
#include "core/sharding/local.h"
#include "core/sharding/moves.h"
#include "core/sharding/replicas.h"
#include "core/sharding/reshard.h"
#include "core/sharding/shortcut.h"
#include "core/sharding/strategy.h"
#include "ir/fail.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

namespace ops = ir::ops;

const Distributed* distributed_of(const Argument& argument) {
  return argument.array != nullptr ? argument.array->storage->distributed : nullptr;
}

bool has_ranks_of(const Mesh& mesh, const Mesh& other) {
  return std::ranges::all_of(other.ranks,
                             [&](int rank) { return std::ranges::count(mesh.ranks, rank) > 0; });
}

// If they are not slices of one, a tensor on the mesh that is not chosen has to be gathered.
const Mesh* mesh_for_both(const Mesh* a, const Mesh* b) {
  if (const Mesh* both = spanning(*a, *b)) return both;
  if (has_ranks_of(*a, *b)) return a;
  if (has_ranks_of(*b, *a)) return b;
  fail(call_name(),
       "one tensor is spread over {} and another over {}; replicate one, or slice both meshes "
       "from one",
       to_string(*a), to_string(*b));
}

// A replicated array goes with any mesh, as a plain one does.
const Mesh& common_mesh(ArrayRef<Argument> arguments) {
  const Mesh* mesh = nullptr;
  const Mesh* of_replica = nullptr;
  for (const Argument& argument : arguments) {
    const Distributed* stored = distributed_of(argument);
    if (stored == nullptr) continue;
    const Mesh& own = *stored->sharding->mesh;
    if (!stored->sharding->is_replicated()) {
      mesh = mesh != nullptr ? mesh_for_both(mesh, &own) : &own;
    } else if (of_replica == nullptr) {
      of_replica = &own;
    }
  }
  if (mesh == nullptr) mesh = of_replica;
  if (mesh == nullptr) fail(call_name(), "has no distributed operand");
  return *mesh;
}

void inherit_data_mesh(const Array& result, ArrayRef<Argument> arguments) {
  for (const Argument& argument : arguments) {
    const Mesh* mesh = argument.array != nullptr ? data_mesh_of(*argument.array) : nullptr;
    if (mesh != nullptr) result.storage->distributed->data_mesh = mesh;
  }
}

Sources sources_of(const Mesh& mesh, ArrayRef<Argument> arguments) {
  Sources sources(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Array* array = arguments[i].array;
    if (array == nullptr) continue;
    if (!is_distributed(*array)) check_replicas(compacted(*array), mesh, "a plain operand");
    sources[i].emplace(*array, mesh, ir::Why::kReplicate);
  }
  return sources;
}

// From a run of the entries, beginning at `first` of `count`. An index that is bad for the whole is
// bad for the run too, and is left as it is to be reported.
Array take_from_run(const Array& run, const Array& index, int64_t dim, int64_t first,
                    int64_t count) {
  const Array at = compacted(index);
  const auto is_between = [&](int64_t begin, int64_t end) {
    return record(ops::bit_and,
                  {record(ops::le, {Scalar(begin), at}), record(ops::lt, {at, Scalar(end)})});
  };
  const Array is_own = is_between(first, first + run.sizes[dim]);
  const Array elsewhere =
      record(ops::where, {is_between(0, count), filled_beside(at, at.sizes, 0), at});
  const Array within =
      record(ops::where, {is_own, record(ops::sub, {at, Scalar(first)}), elsewhere});
  const Array taken = record(ops::take, {run, expanded(within, index.sizes)}, dim);
  return record(ops::where, {expanded(is_own, index.sizes), taken, no_share(run.dtype())});
}

// An op on this rank's pieces.
class LocalCall {
 public:
  LocalCall(const Rule& rule, const RuleCall& call, const Strategy& strategy,
            const Sources& sources)
      : rule_(rule), call_(call), strategy_(strategy), pieces_(sources.size()) {
    const ir::Why why = strategy.replicates ? ir::Why::kReplicate : ir::Why::kOperand;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i]) continue;
      const size_t twin = first_like(i);
      pieces_[i] = twin < i ? pieces_[twin] : sources[i]->fetch(strategy.operands[i], why);
    }
    for (size_t i = 0; i < call.results.size(); ++i) {
      types_.push_back({call.results[i].dtype, strategy.results[i].box().sizes});
    }
  }

  std::vector<Array> record(bool declares) const {
    if (is_idle()) return nothing();
    if (takes_from_run()) {
      const Sharding& entries = strategy_.operands[0];
      const int64_t dim = call_.attrs[0];
      return {take_from_run(pieces_[0], pieces_[1], dim, entries.box().offsets[dim],
                            entries.sizes[dim])};
    }
    SmallVector<Argument, 8> arguments(call_.arguments);
    for (size_t i = 0; i < pieces_.size(); ++i) {
      if (pieces_[i].storage) arguments[i] = pieces_[i];
    }
    return record_many(call_.op, arguments, call_.attrs, declares ? types_ : ArrayRef<ir::Type>());
  }

  // Unless record() does anything but the op itself on views of what this rank had.
  std::optional<Shortcut> as_shortcut(bool declares) const {
    if (is_idle() || takes_from_run()) return std::nullopt;
    Shortcut shortcut{pieces_, declares ? types_ : std::vector<ir::Type>(), {}};
    for (size_t i = 0; i < pieces_.size(); ++i) {
      const Array* operand = call_.arguments[i].array;
      if (operand != nullptr && pieces_[i].storage != held_storage(*operand)) return std::nullopt;
      shortcut.views[i].storage.reset();
    }
    return shortcut;
  }

 private:
  bool takes_from_run() const {
    return &call_.op == &ops::take && strategy_.operands[0].is_sharded(call_.attrs[0]);
  }

  // So that x * x moves x once.
  size_t first_like(size_t operand) const {
    const Array& array = *call_.arguments[operand].array;
    for (size_t i = 0; i < operand; ++i) {
      const Array* other = call_.arguments[i].array;
      if (other != nullptr && *other == array &&
          strategy_.operands[i] == strategy_.operands[operand])
        return i;
    }
    return operand;
  }

  // Whether this rank has none of some dimension that is split. No kernel has to cope with that.
  bool is_idle() const {
    for (size_t i = 0; i < pieces_.size(); ++i) {
      for (const Split& split : strategy_.operands[i].splits) {
        if (split.is_shard() && pieces_[i].sizes[split.dim] == 0) return true;
      }
    }
    return false;
  }

  std::vector<Array> nothing() const {
    DeviceType device = kCPU;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      if (!pieces_[i].storage) continue;
      if (rule_.addend.has(i)) return {snapshot(pieces_[i])};
      device = pieces_[i].device();
    }
    std::vector<Array> results;
    results.reserve(types_.size());
    for (const ir::Type& type : types_) {
      results.push_back(
          core::record(ops::copy, {identity_of(rule_.combine, type.dtype)}, {}, type, device));
    }
    return results;
  }

  const Rule& rule_;
  const RuleCall& call_;
  const Strategy& strategy_;
  std::vector<Array> pieces_;
  std::vector<ir::Type> types_;
};

// In one all_reduce over the whole mesh if it can, so that those of many tensors share a launch
// whatever their placements. One for each dimension would alternate between groups, and could not.
Array replicated_at_once(const Array& piece, const Sharding& sharding) {
  Sharding target(*sharding.mesh, sharding.sizes);
  const auto partial = std::ranges::find_if(sharding.splits, &Split::is_partial);
  const auto fits = [&](const Split& split) { return split.is_replicate() || split == *partial; };
  if (partial == sharding.splits.end() || !std::ranges::all_of(sharding.splits, fits)) {
    return reshard(piece, sharding, target, ir::Why::kResult);
  }
  std::ranges::fill(target.splits, *partial);
  return Line(sharding.mesh->everyone, ir::Why::kResult)
      .reduce(reshard(piece, sharding, target, ir::Why::kResult), partial->op);
}

// So that any rank may read it alone.
bool is_replicated_at_once(const ir::OpDef& op, const Sharding& result) {
  const bool is_reduced = result.has_partial() || op.kind != ir::OpKind::kPointwise;
  return is_reduced && ir::numel(result.sizes) == 1 && !result.is_replicated();
}

// A pending minimum, maximum or product is of use to no op.
bool is_final(const ir::OpDef& op, const Sharding& result) {
  return !is_replicated_at_once(op, result) && !result.has_nonlinear_partial();
}

Array finish(const ir::OpDef& op, const Sharding& sharding, Array piece) {
  if (is_final(op, sharding)) {
    return distributed_array(std::make_shared<Sharding>(sharding), std::move(piece));
  }
  if (is_replicated_at_once(op, sharding)) {
    return distributed_copy({*sharding.mesh, sharding.sizes}, replicated_at_once(piece, sharding));
  }
  const Sharding settled = sharding.without_partials();
  return distributed_copy(settled, reshard(piece, sharding, settled, ir::Why::kResult));
}

// Whether a Partial passes through an op may depend on the value of a scalar.
bool may_take_shortcut(const RuleCall& call, const Strategy& strategy) {
  const auto is_partial = [](const Argument& argument) {
    return distributed_of(argument) != nullptr && distributed_of(argument)->sharding->has_partial();
  };
  const auto stays = [&](const Sharding& result) { return is_final(call.op, result); };
  return std::ranges::none_of(call.arguments, is_partial) &&
         std::ranges::all_of(strategy.results, stays) && !checks_replicas();
}

// It keeps a shortcut under `signature`, if there is one to keep.
std::vector<Array> apply(const Rule& rule, const RuleCall& call, bool declares,
                         std::optional<ir::Digest> signature) {
  common_device(call.arguments);
  const Mesh& mesh = common_mesh(call.arguments);
  const Sources sources = sources_of(mesh, call.arguments);
  const Strategy strategy = choose_strategy(mesh, rule, call, sources);
  const LocalCall local(rule, call, strategy, sources);
  std::vector<Array> results = local.record(declares);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = finish(call.op, strategy.results[i], std::move(results[i]));
  }
  if (!signature || !may_take_shortcut(call, strategy)) return results;
  if (std::optional<Shortcut> shortcut = local.as_shortcut(declares)) {
    for (const Array& result : results) shortcut->results.push_back(sharding_of(result));
    keep_shortcut(*signature, std::move(*shortcut));
  }
  return results;
}

// On one device these accumulate in f32, and a rank's share may overflow where the whole does not.
bool needs_widening(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef dims) {
  if (&op != &ops::sum && &op != &ops::prod) return false;
  const Array& x = *arguments[0].array;
  if (!isReducedFloatingType(x.dtype())) return false;
  const ShardingPtr sharding = sharding_of(x);
  return std::ranges::any_of(dims, [&](int64_t dim) { return sharding->is_sharded(dim); });
}

Array converted(const Array& array, ScalarType dtype) {
  return record_sharded(ops::cast, {array}, {}, ir::Type{dtype, array.sizes});
}

// The common case of a pointwise op: whole tensors that are sharded alike, with nothing pending.
// Null if it is not.
const ShardingPtr* shared_sharding(ArrayRef<Argument> arguments) {
  const ShardingPtr* shared = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.array == nullptr) continue;
    if (!is_distributed(*argument.array) || !is_base(*argument.array)) return nullptr;
    const ShardingPtr& own = argument.array->storage->distributed->sharding;
    if (shared == nullptr) shared = &own;
    if (*shared != own && **shared != *own) return nullptr;
  }
  return shared != nullptr && !(*shared)->has_partial() ? shared : nullptr;
}

Array record_alike(const ir::OpDef& op, ArrayRef<Argument> arguments, ArrayRef<ir::Type> declared,
                   const ShardingPtr& shared) {
  SmallVector<Argument, 3> pieces(arguments);
  IntArrayRef sizes;
  for (Argument& piece : pieces) {
    if (piece.array == nullptr) continue;
    piece.array = &piece.array->storage->distributed->local;
    sizes = piece.array->sizes;
  }
  if (declared.empty()) return distributed_array(shared, record(op, pieces));
  const ir::Type type{declared[0].dtype, DimVector(sizes)};
  return distributed_array(shared, record(op, pieces, {}, type));
}

std::vector<Array> record_anew(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                               ArrayRef<ir::Type> declared, ir::Digest signature) {
  const RuleFunction rule = rule_of(op);
  if (rule == nullptr) fail(call_name(), "{} has no sharding rule", op.name);
  std::vector<ir::Type> types;
  infer_types(op, arguments, attrs, declared, types);
  if (needs_widening(op, arguments, attrs)) {
    const Array wide = converted(*arguments[0].array, kFloat32);
    return {converted(record_sharded(op, {wide}, attrs), types[0].dtype)};
  }
  const RuleCall call{op, arguments, attrs, types};
  return apply(rule(call), call, !declared.empty(), signature);
}

Array record_one(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                 ArrayRef<ir::Type> declared) {
  if (op.kind == ir::OpKind::kPointwise) {
    const ShardingPtr* shared = shared_sharding(arguments);
    if (shared != nullptr) return record_alike(op, arguments, declared, *shared);
  }
  const ir::Digest signature = signature_of(op, arguments, attrs, declared);
  if (const auto shortcut = find_shortcut(signature)) return shortcut->record(op, arguments, attrs);
  return std::move(record_anew(op, arguments, attrs, declared, signature)[0]);
}

}  // namespace

Array record_sharded(const ir::OpDef& op, ArrayRef<Argument> arguments, IntArrayRef attrs,
                     ArrayRef<ir::Type> declared) {
  Array result = record_one(op, arguments, attrs, declared);
  inherit_data_mesh(result, arguments);
  return result;
}

std::vector<Array> record_many_sharded(const ir::OpDef& op, ArrayRef<Argument> arguments,
                                       IntArrayRef attrs) {
  const ir::Digest signature = signature_of(op, arguments, attrs, {});
  const auto shortcut = find_shortcut(signature);
  std::vector<Array> results = shortcut ? shortcut->record_many(op, arguments, attrs)
                                        : record_anew(op, arguments, attrs, {}, signature);
  for (const Array& result : results) inherit_data_mesh(result, arguments);
  return results;
}

std::vector<Array> record_by_rule(const Rule& rule, const RuleCall& call) {
  std::vector<Array> results = apply(rule, call, true, std::nullopt);
  for (const Array& result : results) inherit_data_mesh(result, call.arguments);
  return results;
}

}  // namespace tarry::core
