#include "ir/ops/ops.h"

#include "ir/collective.h"
#include "ir/fused_reduce.h"
#include "ir/ops/rules.h"

namespace tarry::ir {
namespace {

constexpr ArrayRef<AttrDef> kNoAttrs;
constexpr AttrDef kDimAttr[] = {{.name = "dim"}};
constexpr AttrDef kDimsAttr[] = {{.name = "dims", .is_list = true}};
constexpr AttrDef kSortAttrs[] = {kDimAttr[0], {.name = "descending"}};
constexpr AttrDef kCausalAttr[] = {{.name = "causal"}};
constexpr AttrDef kSlotAttr[] = {{.name = "slot"}};
constexpr AttrDef kFusionAttr[] = {{.name = "body"}};
constexpr AttrDef kFusedReduceAttrs[] = {
    kFusionAttr[0], {.name = "op", .labels = kReducerNames}, kDimsAttr[0]};
// In the order that ir/window.h reads them.
constexpr AttrDef kConvolutionAttrs[] = {
    {.name = "stride_h", .fallback = 1},   {.name = "stride_w", .fallback = 1},
    {.name = "padding_h", .fallback = 0},  {.name = "padding_w", .fallback = 0},
    {.name = "dilation_h", .fallback = 1}, {.name = "dilation_w", .fallback = 1},
    {.name = "groups", .fallback = 1},
};
constexpr AttrDef kPoolAttrs[] = {
    kConvolutionAttrs[0], kConvolutionAttrs[1], kConvolutionAttrs[2], kConvolutionAttrs[3],
    kConvolutionAttrs[4], kConvolutionAttrs[5], {.name = "taps_h"},   {.name = "taps_w"},
};
// In the order of CollectiveAttrs::pack().
constexpr AttrDef kCollectiveAttrs[] = {
    {.name = "group", .fallback = 0},
    {.name = "size"},
    {.name = "op", .fallback = 0, .labels = kReductionNames},
    {.name = "root", .fallback = -1},
    {.name = "why", .fallback = 0, .labels = kWhyNames},
    {.name = "list", .is_list = true},
};

}  // namespace

namespace ops {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TARRY_POINTWISE(name, arity, domain, yields, expression) \
  constinit const OpDef name{#name,                              \
                             OpKind::kPointwise,                 \
                             pointwise_rule,                     \
                             kPure,                              \
                             {},                                 \
                             {arity, Domain::domain, Yields::yields, #expression}};
#define TARRY_OP(name, kind, traits, attrs, rule) \
  constinit const OpDef name{#name, OpKind::kind, rule, traits, attrs};
// NOLINTEND(bugprone-macro-parentheses)
#include "ir/ops/ops.def"
#include "ir/ops/pointwise.def"
#undef TARRY_OP
#undef TARRY_POINTWISE

}  // namespace ops

ArrayRef<const OpDef*> builtin_ops() {
  static constexpr const OpDef* kOps[] = {
#define TARRY_POINTWISE(name, ...) &ops::name,
#define TARRY_OP(name, ...) &ops::name,
#include "ir/ops/ops.def"
#include "ir/ops/pointwise.def"
#undef TARRY_OP
#undef TARRY_POINTWISE
  };
  return kOps;
}

const OpDef* find_op(std::string_view name) {
  for (const OpDef* def : builtin_ops()) {
    if (def->name == name) return def;
  }
  return nullptr;
}

OpDef user_defined_op(std::string_view name) {
  const ShapeRule rule = [](const OpCall& call, Types& results) { results = call.declared.vec(); };
  return {name, OpKind::kKernel, rule, kUserDefined | kChecksIndices};
}

bool in_domain(Domain domain, ScalarType dtype) {
  switch (domain) {
    case Domain::kAny: return true;
    case Domain::kNumber: return dtype != kBool;
    case Domain::kReal: return isFloatingType(dtype);
    case Domain::kBits: return !isFloatingType(dtype);
  }
  return false;
}

}  // namespace tarry::ir
