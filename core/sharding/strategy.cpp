#include "core/sharding/strategy.h"

#include "core/sharding/reshard.h"
#include "ir/graph.h"

namespace tarry::core {
namespace {

int64_t dim_of(const Labels& labels, int32_t label) {
  const int32_t* found = std::ranges::find(labels, label);
  return found != labels.end() ? found - labels.begin() : ir::kNone;
}

// What the ranks along one dimension of the mesh do. By default, all of them do everything.
struct Choice {
  int32_t label = kWhole;  // They split the dimensions with this label,
  DimVector cuts = {};
  Split passed = {};  // or each works on its share of Partial operands.
};

// It settles one dimension of the mesh after another.
class Chooser {
 public:
  Chooser(const Mesh& mesh, const Rule& rule, const RuleCall& call, const Sources& sources)
      : mesh_(mesh), rule_(rule), sources_(sources), dtype_(call.results[0].dtype) {
    strategy_.operands.reserve(sources.size());
    for (const Argument& argument : call.arguments) {
      const Array* array = argument.array;
      strategy_.operands.emplace_back(mesh, array != nullptr ? array->sizes : IntArrayRef());
    }
    for (const ir::Type& type : call.results) strategy_.results.emplace_back(mesh, type.shape);
  }

  Strategy run() && {
    for (; axis_ < mesh_.ndim(); ++axis_) adopt(cheapest());
    return std::move(strategy_);
  }

 private:
  const Split& held(size_t operand) const { return sources_[operand]->sharding().splits[axis_]; }

  // Of equals the first wins, so the ways that some operand is in already come first.
  Choice cheapest() const {
    const auto is_replicated = [&](const std::optional<OperandSource>& source) {
      return !source || source->sharding().splits[axis_].is_replicate();
    };
    if (std::ranges::all_of(sources_, is_replicated)) return {};
    if (std::optional<Choice> passing = passing_partials(); passing && cost(*passing) == 0) {
      return *passing;
    }

    std::optional<Choice> best;
    double least = 0;
    const auto consider = [&](Choice choice) {
      const double own = cost(choice);
      if (!best || own < least) std::tie(best, least) = std::pair(std::move(choice), own);
    };
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (std::optional<Choice> staying = as_held(i)) consider(std::move(*staying));
    }
    if (best && least == 0) return *best;
    consider({});
    for (size_t i = 0; i < sources_.size(); ++i) {
      for (int64_t dim = 0; dim < std::ssize(rule_.operands[i]); ++dim) {
        if (std::optional<Choice> fresh = evenly(i, dim)) consider(std::move(*fresh));
      }
    }
    return *best;
  }

  std::optional<Choice> passing_partials() const {
    if (dtype_ == kFloat16) return std::nullopt;  // A share could overflow, and the whole not.
    std::optional<Choice> choice;
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (!rule_.linear.has(i)) continue;
      if (!sources_[i] || !held(i).is_linear()) return std::nullopt;
      if (!choice) choice = {.passed = held(i)};
    }
    return choice;
  }

  std::optional<Choice> as_held(size_t operand) const {
    if (!sources_[operand] || !held(operand).is_shard()) return std::nullopt;
    const Split& split = held(operand);
    const Labels& labels = rule_.operands[operand];
    if (split.dim >= std::ssize(labels) || labels[split.dim] == kWhole) return std::nullopt;
    if (!strategy_.operands[operand].can_cut(axis_, split.dim, split.cuts)) return std::nullopt;
    return Choice{labels[split.dim], split.cuts};
  }

  // Not where ranks would be left idle.
  std::optional<Choice> evenly(size_t operand, int64_t dim) const {
    const int32_t label = rule_.operands[operand][dim];
    const Sharding& sharding = strategy_.operands[operand];
    if (label == kWhole || sharding.sizes[dim] < mesh_.shape[axis_]) return std::nullopt;
    return Choice{label, sharding.even_cuts(axis_, dim)};
  }

  Split for_operand(const Choice& choice, size_t operand) const {
    if (choice.label == kWhole) return rule_.linear.has(operand) ? choice.passed : Split();
    const int64_t dim = dim_of(rule_.operands[operand], choice.label);
    if (dim != ir::kNone) return Split::shard(dim, choice.cuts);
    return rule_.addend.has(operand) ? Split::partial(PartialOp::SUM) : Split();
  }

  Split for_result(const Choice& choice, size_t result) const {
    if (choice.label == kWhole) return choice.passed;
    const int64_t dim = dim_of(rule_.results[result], choice.label);
    return dim != ir::kNone ? Split::shard(dim, choice.cuts) : Split::partial(rule_.combine);
  }

  // A choice that moves nothing is free. Any other also owes the reduction of a Partial result,
  // or it would always pay to put that off.
  double cost(const Choice& choice) const {
    const int64_t ranks = std::max<int64_t>(mesh_.shape[axis_], 2);
    double bytes = 0;
    double element_bytes = 0;
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (!sources_[i]) continue;
      const OperandSource& source = *sources_[i];
      Split wanted = for_operand(choice, i);
      if (wanted.is_shard() && source.broadcasts(wanted.dim)) wanted = {};
      bytes +=
          traffic_of(held(i), wanted, ranks) * part_per_line(source.sharding(), source.bytes());
      if (element_bytes == 0) element_bytes = static_cast<double>(source.element_bytes());
    }
    for (size_t i = 0; bytes > 0 && i < strategy_.results.size(); ++i) {
      const Sharding& result = strategy_.results[i];
      if (!for_result(choice, i).is_partial()) continue;
      bytes += traffic_of(Split::partial(rule_.combine), Split::shard(0, {}), ranks) *
               part_per_line(result, ir::numel(result.sizes)) * element_bytes;
    }
    return bytes;
  }

  // The part of `amount` that one line has, given how the other dimensions shard it.
  double part_per_line(const Sharding& sharding, int64_t amount) const {
    auto part = static_cast<double>(amount);
    for (size_t other = 0; other < mesh_.ndim(); ++other) {
      if (other != axis_ && sharding.splits[other].is_shard()) part /= mesh_.shape[other];
    }
    return part;
  }

  void adopt(const Choice& choice) {
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (!sources_[i]) continue;
      strategy_.operands[i].splits[axis_] = for_operand(choice, i);
      const bool is_gathered = held(i).is_shard() && choice.label == kWhole;
      if (is_gathered && mesh_.shape[axis_] > 1) strategy_.replicates = true;
    }
    for (size_t i = 0; i < strategy_.results.size(); ++i) {
      strategy_.results[i].splits[axis_] = for_result(choice, i);
    }
  }

  const Mesh& mesh_;
  const Rule& rule_;
  const Sources& sources_;
  ScalarType dtype_;
  Strategy strategy_;
  size_t axis_ = 0;
};

}  // namespace

Strategy choose_strategy(const Mesh& mesh, const Rule& rule, const RuleCall& call,
                         const Sources& sources) {
  return Chooser(mesh, rule, call, sources).run();
}

}  // namespace tarry::core
