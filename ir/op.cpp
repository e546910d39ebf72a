#include "ir/op.h"

#include "ir/fail.h"

namespace tarry::ir {

void infer(const OpCall& call, std::vector<Type>& results) {
  const ArrayRef<AttrDef> attrs = call.op.attrs;
  const bool has_list = !attrs.empty() && attrs.back().is_list;
  const size_t fixed = attrs.size() - (has_list ? 1 : 0);
  if (has_list ? call.attrs.size() < fixed : call.attrs.size() != fixed) {
    fail(call.op.name, "takes {} attributes, but got {}", fixed, call.attrs.size());
  }
  for (const Type& type : call.declared) check_shape(call.op.name, type.shape);
  results.clear();
  call.op.rule(call, results);
}

}  // namespace tarry::ir
