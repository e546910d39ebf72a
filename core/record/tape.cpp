#include "core/record/tape.h"

#include <ranges>
#include <span>
#include <utility>

#include "core/record/call.h"
#include "core/record/recycling.h"
#include "ir/ops/ops.h"

namespace tarry::core {
namespace {

// To copy one is quicker than to make one, which GCC would begin by zeroing with `rep stos`.
template <typename T>
const T& blank() {
  static const T* const kept = new T();
  return *kept;
}

}  // namespace

ir::Operand Tape::view_of(ir::ValueId value, const DimVector& sizes, const DimVector& strides,
                          int64_t offset) {
  ir::Operand operand{value};
  operand.view = static_cast<int32_t>(graph_.views.size());
  graph_.views.push_back({sizes, strides});
  // Any view with room to move gets an offset, even of zero, so that moving it needs no new plan.
  const int64_t extent = ir::extent(sizes, strides);
  if (extent > 0 && extent < graph_.values[value].numel()) operand.scalar = scalar(offset).scalar;
  return operand;
}

// A value is one input however other threads use it meanwhile, or the graph would depend on them.
ir::ValueId Tape::value_of(const CellPtr& cell) {
  if (!shared_inputs_.empty()) {
    if (const auto known = shared_inputs_.find(cell.get()); known != shared_inputs_.end()) {
      return known->second;
    }
  }
  if (cell->tape != nullptr) return shared_inputs_[cell.get()] = add_input(cell);
  cell->tape = this;
  return cell->value = add_input(cell);
}

ir::ValueId Tape::add_input(const CellPtr& cell) {
  if (cell->maker != this && !std::exchange(cell->was_counted, true)) {
    foreign_bytes_ += cell->type.bytes();
  }
  return graph_.inputs.emplace_back(ir::Input{add_value(cell->type, cell)}).value;
}

ir::Node& Tape::append(const ir::OpDef& op, IntArrayRef attrs) {
  calls_.push_back(current_call);
  ir::Node& node = graph_.nodes.emplace_back(blank<ir::Node>());
  node.op = &op;
  node.attrs.append(attrs);
  node.origin = graph_.node_count() - 1;
  return node;
}

CellPtr Tape::add_result(ir::Node& node, ir::Type type) {
  node.results.push_back(add_value(std::move(type), nullptr));
  return cell_of(node.results.back());
}

ir::ValueId Tape::append_pointwise(const ir::OpDef& op, ArrayRef<ir::Operand> operands,
                                   const Array& model) {
  const auto value = static_cast<ir::ValueId>(cells_.size());
  ir::Node& node = append(op, {});
  node.operands.append(operands);
  node.results.push_back(value);
  cells_.emplace_back();
  ir::Type& type = graph_.values.emplace_back();
  type.dtype = model.dtype();
  type.shape.append(model.sizes);
  return value;
}

const CellPtr& Tape::cell_of(ir::ValueId value) {
  CellPtr& cell = cells_[value];
  if (cell) return cell;
  cell = new_cell();
  cell->type = graph_.values[value];
  cell->maker = cell->tape = this;
  cell->value = value;
  return cell;
}

// Most results lose their last handle within a few ops. Such a cell has nothing more to tell the
// flush, and unlike fresh memory it is in cache.
CellPtr Tape::new_cell() {
  constexpr size_t kRecent = 8;
  for (CellPtr& cell :
       std::span(cells_).last(std::min(cells_.size(), kRecent)) | std::views::reverse) {
    if (cell.use_count() == 1 && !cell->buffer) return std::move(cell);
  }
  return make_recycled<Cell>(blank<Cell>());
}

std::vector<CellPtr> Tape::add_wait(const std::vector<ir::Type>& types,
                                    std::shared_ptr<Ticket> ticket) {
  ticket->tape = this;
  tickets_.push_back(std::move(ticket));
  ir::Node& wait = append(ir::ops::wait, {});
  ir::Node& start = graph_.nodes[size() - 2];
  std::vector<CellPtr> results;
  for (const ir::Type& type : types) {
    start.results.push_back(add_value(type, nullptr));
    wait.operands.push_back({start.results.back()});
    results.push_back(add_result(wait, type));
  }
  return results;
}

ir::ValueId Tape::add_value(ir::Type type, CellPtr cell) {
  cells_.push_back(std::move(cell));
  return graph_.add_value(std::move(type));
}

// Cutting a long loop at the same place in its body each time gives the same graph each time.
bool Tape::ends_like_the_last_cut() const {
  return !last_cut_ || last_place() == *last_cut_ || size() >= 2 * kEnoughNodes;
}

void Tape::flush(backend::Runtime& runtime, const Cell* read, bool will_block,
                 backend::Bindings bindings) {
  graph_.read = read != nullptr ? read->value : ir::kNone;
  graph_.outputs.clear();
  for (const CellPtr& cell : cells_) {
    if (cell.use_count() > 1 && !cell->buffer) graph_.outputs.push_back(cell->value);
  }
  for (ir::Input& input : graph_.inputs) input.donated = cells_[input.value].use_count() == 1;

  bind(bindings);
  std::vector<backend::BufferPtr> outputs =
      runtime.submit(lane_, graph_, std::move(bindings), will_block);
  for (size_t i = 0; i < outputs.size(); ++i) {
    cells_[graph_.outputs[i]]->buffer = std::move(outputs[i]);
  }
  if (size() >= kEnoughNodes) last_cut_ = last_place();
  clear();
}

void Tape::bind(backend::Bindings& bindings) {
  bindings.scalars = scalars_;
  bindings.calls = calls_;
  bindings.inputs.reserve(graph_.inputs.size());
  for (const ir::Input& input : graph_.inputs)
    bindings.inputs.push_back(cells_[input.value]->buffer);
  for (const auto& ticket : tickets_) bindings.collectives.emplace_back(ticket, &ticket->outcome);
}

// The vectors keep their capacity, so a steady step records without growing any.
void Tape::clear() {
  for (const CellPtr& cell : cells_) {
    if (cell && cell->tape == this) cell->tape = nullptr;
  }
  for (const auto& ticket : tickets_) ticket->tape = nullptr;
  graph_.values.clear();
  graph_.views.clear();
  graph_.inputs.clear();
  graph_.nodes.clear();
  graph_.scalar_count = 0;
  cells_.clear();
  shared_inputs_.clear();
  scalars_.clear();
  calls_.clear();
  tickets_.clear();
  foreign_bytes_ = 0;
  holds_backward_ = false;
}

}  // namespace tarry::core
