#include "core/autograd/gradient.h"

#include "core/sharding/sharding.h"
#include "ir/fail.h"

namespace tarry::core {
namespace {

// It saves arrays and not tensors, whose histories could come to lead back to this node.
class FormulaNode final : public Node {
 public:
  FormulaNode(Edges edges, const Gradient& gradient, Operands operands, IntArrayRef attrs,
              TensorList results)
      : Node(std::move(edges)), gradient_(gradient), attrs_(attrs) {
    int reads = kNothing;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (inputs()[i]) reads |= gradient[i].reads;
    }
    const bool reads_results = (reads & (kResult | kStatistics)) != 0;
    saved_.reserve(operands.size() + (reads_results ? results.size() : 0));
    const int read_operands = reads & (kA | kB | kC);
    for (size_t i = 0; i < operands.size(); ++i) save(operands[i], (read_operands >> i & 1) != 0);
    for (size_t i = 0; reads_results && i < results.size(); ++i) {
      save(results[i], (reads & (i == 0 ? kResult : kStatistics)) != 0);
    }
  }

  std::string name() const override { return name_for_overload(overload()); }

  void apply(const Step& step) override {
    Context context(step, {saved_.data(), saved_.size()}, attrs_);
    for (size_t i = 0; i < step.results.size(); ++i) {
      if (!step.wanted[i]) continue;
      const Partial& partial = gradient_[i];
      if (partial.formula == nullptr) fail(call_name(), "operand {} has no gradient", i);
      step.results[i] = partial.formula(context);
    }
  }

  void release() override {
    for (Context::Saved& saved : saved_) saved.array.storage.reset();
  }

  const Gradient& gradient() const { return gradient_; }

 private:
  // Of arithmetic, where it tells a number from a tensor.
  int overload() const {
    if (inputs().size() != 2 || call().name == nullptr) return 0;
    std::string_view op = call().name;
    if (op.ends_with('_')) op.remove_suffix(1);
    const bool left = saved_[0].scalar.has_value();
    const bool right = saved_[1].scalar.has_value();
    if (op == "pow" && &gradient_ == &gradient_of(ir::ops::pow))
      return left ? 2 : static_cast<int>(!right);
    if (op == "add" || op == "mul") return static_cast<int>(left || right);
    return static_cast<int>((op == "sub" || op == "div") && right);
  }

  void save(const Operand& operand, bool is_read) {
    Context::Saved& saved = saved_.emplace_back();
    if (!operand.is_tensor()) {
      saved.scalar = operand.scalar();
      return;
    }
    const Array& array = array_of(operand.tensor());
    if (is_read) saved.array.storage = array.storage;
    saved.array.sizes = array.sizes;
    saved.array.strides = array.strides;
    saved.array.offset = array.offset;
    saved.dtype = array.dtype();
    saved.version = version_of(array);
  }

  const Gradient& gradient_;
  ir::Attrs attrs_;
  RecycledVector<Context::Saved> saved_;  // The operands, then the results if any is read.
};

}  // namespace

void fail_freed() {
  fail(call_name(),
       "an earlier backward pass freed what its gradient needs; pass retain_graph to that one");
}

void check_unchanged(const Array& saved, uint64_t version) {
  if (version_of(saved) == version) return;
  fail(call_name(),
       "a tensor that its gradient needs, {}, was changed in place: it is at version {}, but was "
       "saved at {}",
       ir::to_string(saved.type()), version_of(saved), version);
}

const Partial& Gradient::operator[](size_t operand) const {
  static constexpr Partial kNone;
  switch (operand) {
    case 0: return a;
    case 1: return b;
    case 2: return c;
    default: return kNone;
  }
}

const Gradient* gradient_of(const Node& node) {
  const auto* formulas = dynamic_cast<const FormulaNode*>(&node);
  return formulas != nullptr ? &formulas->gradient() : nullptr;
}

Operand Context::operand(size_t index) {
  const std::optional<Scalar>& scalar = saved_[index].scalar;
  return scalar ? Operand(*scalar) : Operand(restore(index));
}

const Tensor& Context::restore(size_t index) {
  Tensor& tensor = restored_.at(index);
  if (tensor.defined()) return tensor;

  const Saved& saved = saved_[index];
  if (!saved.array.storage) fail_freed();
  check_unchanged(saved.array, saved.version);
  tensor = make_tensor(saved.array);
  const ArrayRef<Edge> inputs = step_.node->inputs();
  if (grad_enabled && index <= inputs.size()) {
    impl_of(tensor).history = index < inputs.size() ? inputs[index] : Edge{step_.node};
  }
  return tensor;
}

const Tensor& Context::joint(std::vector<Tensor> (*gradients)(Context&), size_t operand) {
  if (joint_.empty()) joint_ = gradients(*this);
  return joint_[operand];
}

void track(const Gradient& gradient, Operands operands, IntArrayRef attrs, TensorList results) {
  if (!results[0].is_floating_point()) return;
  Edges edges(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_tensor()) edges[i] = history_of(operands[i].tensor());
  }
  // Results after the first are statistics, and have no history.
  impl_of(results[0]).history = {
      make_recycled<FormulaNode>(std::move(edges), gradient, operands, attrs, results)};
}

}  // namespace tarry::core
