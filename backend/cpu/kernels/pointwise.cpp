// Lowers the body of a pointwise or fused node to a PointwiseProgram.

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/pointwise_program.h"
#include "backend/cpu/memory.h"

namespace tarry::backend::cpu {
namespace {

using ir::kNone;

// Collects slots and instructions, then gives each slot its home.
class Assembler {
 public:
  explicit Assembler(int64_t count) { program_.count = count; }

  ScalarType dtype(int32_t slot) const { return slots_[slot].dtype; }

  // A scalar takes the dtype that `array` states.
  int32_t input(const Array& array) {
    if (array.is_scalar() || ir::extent(array.sizes, array.strides) == 1) {
      return program_.uniform_inputs
          .emplace_back(PointwiseProgram::UniformPort{add_port(array, Kind::kUniform)})
          .slot;
    }
    if (array.is_dense()) {
      program_.dense_inputs.push_back(add_port(array, Kind::kDense));
      return program_.dense_inputs.back().slot;
    }
    program_.strided_inputs.push_back(
        {add_port(array, Kind::kStrided), Walk<1>(array.sizes, {array.strides})});
    return program_.strided_inputs.back().slot;
  }

  // Makes the instruction that computes `slot` write straight into `place`.
  void output(int32_t slot, const Place& place) {
    slots_[slot].kind = Kind::kDense;
    program_.outputs.push_back({slot, slots_[slot].width(), place});
  }

  // For arguments of `dtype`, not counting a condition.
  int32_t apply(const ir::OpDef& op, ScalarType dtype, ArrayRef<int32_t> arguments) {
    const ir::Yields yields = op.pointwise.yields;
    if (yields == ir::Yields::kSame && isFloatingType(dtype)) {
      return add({.chained = &op}, dtype, arguments);
    }
    return add({.loop = find_loop(op, dtype)}, yields == ir::Yields::kBool ? kBool : dtype,
               arguments);
  }

  int32_t cast(int32_t slot, ScalarType to) {
    return add({.loop = find_cast_loop(dtype(slot), to)}, to, slot);
  }

  int32_t widen(int32_t slot) {
    if (!isReducedFloatingType(dtype(slot))) return slot;
    if (slots_[slot].widened == kNone) {
      const int32_t widened = cast(slot, kFloat32);
      slots_[slot].widened = widened;
    }
    return slots_[slot].widened;
  }

  void finish(KernelBuilder& builder) {
    for (size_t i = 2; i < operations_.size(); ++i) {
      if (fold_scaling_into(i)) --i;
    }
    for (size_t i = 0; i < operations_.size(); ++i) {
      operations_[i].chained != nullptr ? emit_links(i) : emit_loop(operations_[i]);
    }
    for (auto& port : program_.uniform_inputs) {
      port.count = slots_[port.slot].needs_block ? kBlock : kCacheLine / port.width;
    }
    program_.scratch = builder.scratch(assign_homes());
    builder.add(std::move(program_));
  }

 private:
  enum class Kind : uint8_t { kUniform, kDense, kStrided, kRegister };

  struct Slot {
    ScalarType dtype;
    Kind kind;
    int32_t last_reader = kNone;  // The result slot of the last instruction that reads it.
    int32_t reads = 0;
    bool needs_block = false;  // A loop reads a whole block of a uniform, but a link one vector.
    int32_t widened = kNone;   // The slot that holds it as f32.

    int32_t width() const { return static_cast<int32_t>(elementSize(dtype)); }
  };

  // Has either a loop or an op to chain.
  struct Operation {
    Loop loop = nullptr;
    const ir::OpDef* chained = nullptr;
    int32_t result = kNone;
    std::array<int32_t, 3> arguments = {};  // The last is repeated if the op has fewer.
    int32_t scale = kNone;  // A uniform factor on the argument that is not in registers.
  };

  int32_t add(Operation operation, ScalarType dtype, ArrayRef<int32_t> arguments) {
    operation.result = add_slot(dtype, Kind::kRegister);
    for (size_t i = 0; i < operation.arguments.size(); ++i) {
      operation.arguments[i] = arguments[std::min(i, arguments.size() - 1)];
      slots_[operation.arguments[i]].last_reader = operation.result;
    }
    for (const int32_t argument : arguments) {
      ++slots_[argument].reads;
      slots_[argument].needs_block |= operation.chained == nullptr || arguments.size() > 2;
    }
    operations_.push_back(operation);
    return operation.result;
  }

  bool is_uniform(int32_t slot) const { return slots_[slot].kind == Kind::kUniform; }

  // The two factors of an operation that multiplies an array by a uniform, in that order.
  std::optional<std::pair<int32_t, int32_t>> as_scaling(const Operation& operation) const {
    const auto [a, b, c] = operation.arguments;
    if (operation.chained != &ir::ops::mul || is_uniform(a) == is_uniform(b)) return std::nullopt;
    return is_uniform(b) ? std::pair(a, b) : std::pair(b, a);
  }

  // Makes one link of `x * scalar + y`, where y is in registers. Computed apart, the product would
  // push y out, or wait in memory itself. Returns whether it removed an earlier operation.
  bool fold_scaling_into(size_t index) {
    Operation* const sum = &operations_[index];
    if (sum->chained != &ir::ops::add && sum->chained != &ir::ops::sub) return false;
    for (const size_t side : {0, 1}) {
      const int32_t term = sum->arguments[side];
      if (slots_[term].kind != Kind::kRegister || slots_[term].reads != 1) continue;
      Operation* const product = std::ranges::find(operations_, term, &Operation::result);
      const Operation* const before = product + 1 == sum ? sum - 2 : sum - 1;
      const auto factors = as_scaling(*product);
      if (!factors || before->result != sum->arguments[1 - side] || before->chained == nullptr) {
        continue;
      }
      // x will be read later, so it must not be in a tile that is reused or under a result.
      const auto is_output = [&](const Operation& each) {
        return slots_[each.result].kind == Kind::kDense;
      };
      const auto [x, scale] = *factors;
      if (slots_[x].kind == Kind::kRegister || x == before->result ||
          std::any_of(product, sum, is_output)) {
        continue;
      }
      sum->arguments[side] = x;
      sum->scale = scale;
      operations_.erase(product);
      return true;
    }
    return false;
  }

  void emit_loop(const Operation& operation) {
    Instruction instruction = {operation.loop, operation.result, operation.arguments};
    for (size_t i = 0; i < instruction.arguments.size(); ++i) {
      const int32_t argument = instruction.arguments[i];
      instruction.steps[i] = is_uniform(argument) ? 0 : kBlock * slots_[argument].width();
    }
    program_.instructions.push_back(instruction);
  }

  // Whether an operation is in the same chain as the one before it.
  bool continues_chain(size_t index) const {
    if (index == 0 || index == operations_.size()) return false;
    const Operation& before = operations_[index - 1];
    const Operation& operation = operations_[index];
    return before.chained != nullptr && operation.chained != nullptr &&
           dtype(before.result) == dtype(operation.result);
  }

  // Whether nothing reads an operation's result but the next link, which has it in registers.
  bool stays_in_registers(size_t index) const {
    if (!continues_chain(index + 1)) return false;
    const int32_t result = operations_[index].result;
    const Operation& next = operations_[index + 1];
    const int32_t* arguments = next.arguments.data();
    const int arity = next.chained->pointwise.arity;
    return slots_[result].kind == Kind::kRegister && slots_[result].last_reader == next.result &&
           std::count(arguments, arguments + arity, result) == 1 &&
           (arity < 3 || arguments[2] != result);
  }

  // A chain is too long for the CPU to overlap the cache misses of its loads by itself. Each dense
  // input is prefetched instead, at points spread evenly over the operations.
  void emit_prefetches(size_t index, std::vector<Link>& links) const {
    const ScalarType type = dtype(operations_[index].result);
    const auto& inputs = program_.dense_inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_long = program_.count * inputs[i].width > 2 * kPrefetchBytes;
      if (is_long && dtype(inputs[i].slot) == type &&
          i * operations_.size() / inputs.size() == index) {
        links.push_back({find_link(MemoryLink::kPrefetch, type), inputs[i].slot});
      }
    }
  }

  // `held` is the slot that is in registers, if any.
  void emit_arithmetic(const Operation& operation, int32_t held, std::vector<Link>& links) const {
    const ScalarType type = dtype(operation.result);
    const auto [a, b, c] = operation.arguments;
    if (a != held && b != held) {
      if (const auto factors = as_scaling(operation)) {
        const LinkForm scaled = {.slot_is_first = true, .slot_is_scaled = true};
        return links.push_back(
            {find_link(ir::ops::copy, type, scaled), factors->first, factors->second});
      }
      links.push_back({find_link(ir::ops::copy, type, {true, is_uniform(a)}), a});
    }
    const bool holds_second = a != held && b == held;
    const int32_t other = holds_second ? a : b;
    const LinkForm form = {holds_second, is_uniform(other), operation.scale != kNone};
    const int32_t third = form.slot_is_scaled ? operation.scale : c;
    links.push_back({find_link(*operation.chained, type, form), other, third, is_uniform(third)});
  }

  void emit_links(size_t index) {
    const Operation& operation = operations_[index];
    const ScalarType type = dtype(operation.result);
    const bool continues = continues_chain(index);
    if (!continues) program_.instructions.push_back({.loop = find_chain_loop(type)});
    std::vector<Link>& links = program_.instructions.back().links;

    emit_prefetches(index, links);
    emit_arithmetic(operation, continues ? operations_[index - 1].result : kNone, links);
    if (!stays_in_registers(index)) {
      const MemoryLink store =
          continues_chain(index + 1) ? MemoryLink::kStore : MemoryLink::kLastStore;
      links.push_back({find_link(store, type), operation.result});
    }
  }

  int32_t add_slot(ScalarType dtype, Kind kind) {
    slots_.push_back({dtype, kind});
    return static_cast<int32_t>(slots_.size() - 1);
  }

  PointwiseProgram::Port add_port(const Place& place, Kind kind) {
    const int32_t slot = add_slot(place.dtype, kind);
    return {slot, slots_[slot].width(), place};
  }

  // Registers share tiles as their lifetimes allow. Returns the bytes of scratch needed.
  int64_t assign_homes() {
    auto bytes = static_cast<int32_t>(round_up(slots_.size() * sizeof(std::byte*), kCacheLine));
    SmallVector<int32_t, 16> owners;  // Of each tile, the register that was given it last.
    for (int32_t index = 0; index < std::ssize(slots_); ++index) {
      const Slot& slot = slots_[index];
      int32_t* owner = std::find_if(owners.begin(), owners.end(), [&](int32_t other) {
        return slots_[other].last_reader <= index && slots_[other].width() == slot.width();
      });
      if (slot.kind == Kind::kRegister && owner != owners.end()) {
        program_.homes.push_back(program_.homes[std::exchange(*owner, index)]);
        continue;
      }
      if (slot.kind == Kind::kRegister) owners.push_back(index);
      program_.homes.push_back(bytes);
      const bool is_tile = slot.kind == Kind::kRegister || slot.kind == Kind::kStrided;
      bytes += (is_tile ? kTile : kBlock) * slot.width();
    }
    return bytes;
  }

  PointwiseProgram program_;
  SmallVector<Slot, 32> slots_;
  SmallVector<Operation, 16> operations_;
};

class Lowering {
 public:
  explicit Lowering(KernelBuilder& builder)
      : builder_(builder), assembler_(builder.result(0).numel()) {}

  void lower(const ir::Fusion& fusion) {
    for (size_t i = 0; i < builder_.node().operands.size(); ++i) {
      const Array operand = builder_.operand(i);
      slots_.push_back(operand.is_scalar() ? kNone : assembler_.input(operand));
    }
    for (const auto& instruction : fusion.instructions) slots_.push_back(lower(instruction));
    for (size_t i = 0; i < fusion.results.size(); ++i) {
      assembler_.output(slots_[fusion.results[i]], builder_.result(i));
    }
    assembler_.finish(builder_);
  }

 private:
  int32_t lower(const ir::Fusion::Instruction& instruction) {
    const ir::OpDef& op = *instruction.op;
    const ScalarType dtype = operand_dtype(instruction);
    const auto& [a, b, c] = instruction.arguments;
    if (&op == &ir::ops::copy || &op == &ir::ops::cast) {
      return assembler_.cast(argument(a, dtype), instruction.dtype);
    }
    if (op.pointwise.yields == ir::Yields::kSelected) {
      return assembler_.apply(op, dtype,
                              {argument(a, kBool), argument(b, dtype), argument(c, dtype)});
    }

    SmallVector<int32_t, 3> arguments;
    for (int i = 0; i < op.pointwise.arity; ++i) {
      arguments.push_back(assembler_.widen(argument(instruction.arguments[i], ir::wide(dtype))));
    }
    const int32_t result = assembler_.apply(op, ir::wide(dtype), arguments);
    const bool rounds = isReducedFloatingType(instruction.dtype);
    return rounds ? assembler_.cast(result, instruction.dtype) : result;
  }

  // The dtype of an instruction's tensor operands, or of its result if it has only scalars.
  ScalarType operand_dtype(const ir::Fusion::Instruction& instruction) const {
    const ir::PointwiseDef& def = instruction.op->pointwise;
    if (def.yields == ir::Yields::kSelected) return instruction.dtype;
    for (int i = 0; i < def.arity; ++i) {
      const int32_t slot = slots_[instruction.arguments[i]];
      if (slot != kNone) return assembler_.dtype(slot);
    }
    return instruction.dtype;
  }

  // A scalar gets a slot at each use, as its dtype depends on the use.
  int32_t argument(int32_t fusion_register, ScalarType scalar_dtype) {
    if (slots_[fusion_register] != kNone) return slots_[fusion_register];
    return assembler_.input({{scalar_dtype, builder_.node().operands[fusion_register]}});
  }

  KernelBuilder& builder_;
  Assembler assembler_;
  SmallVector<int32_t, 32> slots_;  // By register of the fusion; kNone for a scalar.
};

}  // namespace

void build_pointwise(KernelBuilder& builder) {
  Lowering(builder).lower(ir::fusion_of(builder.graph(), builder.node()));
}

void add_cast(KernelBuilder& builder, const Array& from, const Array& to) {
  Assembler assembler(to.numel());
  assembler.output(assembler.cast(assembler.input(from), to.dtype), to);
  assembler.finish(builder);
}

void add_zeros(KernelBuilder& builder, const Array& to) {
  builder.add([to = Place(to), bytes = to.numel() * elementSize(to.dtype)](const Launch& launch) {
    std::fill_n(launch.data(to), bytes, std::byte{0});
  });
}

}  // namespace tarry::backend::cpu
