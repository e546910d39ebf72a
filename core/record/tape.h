// The nodes that one thread has recorded for one device since their last flush. The engine's lock
// guards every tape.
#pragma once

#include <thread>
#include <unordered_map>

#include "backend/runtime/runtime.h"
#include "core/record/array.h"
#include "core/record/cell.h"

namespace tarry::core {

class Tape {
 public:
  explicit Tape(backend::Lane& lane) : lane_(lane) {}

  ir::Operand scalar(Scalar value) {
    scalars_.push_back(value);
    return {.scalar = graph_.scalar_count++};
  }
  // Reads a cell that is submitted or on this tape, through a view.
  ir::Operand operand(const CellPtr& cell, const DimVector& sizes, const DimVector& strides,
                      int64_t offset) {
    const ir::ValueId value = cell->tape == this ? cell->value : value_of(cell);
    if (sizes == cell->type.shape && ir::is_dense(sizes, strides)) return {value};
    return view_of(value, sizes, strides, offset);
  }

  // The node is good until the next append.
  ir::Node& append(const ir::OpDef& op, IntArrayRef attrs);
  CellPtr add_result(ir::Node& node, ir::Type type);
  // For a pointwise op that is known to fit its operands. Its result has no cell until one is asked
  // for, which most never are.
  ir::ValueId append_pointwise(const ir::OpDef& op, ArrayRef<ir::Operand> operands,
                               const Array& model);
  const CellPtr& cell_of(ir::ValueId value);
  // Appends the wait for the start that was appended last, and gives the start those result types.
  std::vector<CellPtr> add_wait(const std::vector<ir::Type>& types, std::shared_ptr<Ticket> ticket);

  void mark_backward() { holds_backward_ = true; }

  std::thread::id owner() const { return owner_; }
  bool empty() const { return graph_.nodes.empty(); }
  size_t size() const { return graph_.nodes.size(); }
  bool holds_backward() const { return holds_backward_; }
  bool holds_collective() const { return !tickets_.empty(); }
  // A program that never reads must still run in bounded memory.
  bool is_full() const {
    return foreign_bytes_ >= kMaxForeignBytes ||
           (size() >= kEnoughNodes && ends_like_the_last_cut());
  }

  // Submits the nodes and empties the tape. `read` is the cell that the host is about to wait for.
  // `bindings` says what caused the flush, and the tape adds the rest.
  void flush(backend::Runtime& runtime, const Cell* read, bool will_block,
             backend::Bindings bindings);

 private:
  static constexpr size_t kEnoughNodes = 1 << 15;
  static constexpr int64_t kMaxForeignBytes = int64_t{256} << 20;

  using Place = std::pair<backend::CallSite, const ir::OpDef*>;
  Place last_place() const { return {calls_.back().site, graph_.nodes.back().op}; }
  bool ends_like_the_last_cut() const;

  CellPtr new_cell();
  ir::ValueId value_of(const CellPtr& cell);
  ir::Operand view_of(ir::ValueId value, const DimVector& sizes, const DimVector& strides,
                      int64_t offset);
  ir::ValueId add_input(const CellPtr& cell);
  ir::ValueId add_value(ir::Type type, CellPtr cell);
  void bind(backend::Bindings& bindings);
  void clear();

  backend::Lane& lane_;
  const std::thread::id owner_ = std::this_thread::get_id();
  ir::Graph graph_;
  // By value. Null for a collective's result in flight, and for some results that have no handle.
  std::vector<CellPtr> cells_;
  // The inputs that another tape had taken first, so that their cells do not give their numbers.
  std::unordered_map<const Cell*, ir::ValueId> shared_inputs_;
  std::vector<Scalar> scalars_;
  std::vector<backend::Call> calls_;              // By node.
  std::vector<std::shared_ptr<Ticket>> tickets_;  // By slot.
  int64_t foreign_bytes_ = 0;                     // Of inputs from the host or from other threads.
  std::optional<Place> last_cut_;
  bool holds_backward_ = false;
};

}  // namespace tarry::core
