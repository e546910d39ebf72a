#include "backend/cpu/kernels/pointwise_program.h"

#include <cstring>
#include <cwchar>

namespace tarry::backend::cpu {
namespace {

using Port = PointwiseProgram::Port;
using UniformPort = PointwiseProgram::UniformPort;
using StridedPort = PointwiseProgram::StridedPort;

// One thread's run of a program.
class Interpreter {
 public:
  Interpreter(const PointwiseProgram& program, const Launch& launch, int thread)
      : program_(program),
        launch_(launch),
        scratch_(launch.data(program.scratch, thread)),
        slots_(reinterpret_cast<std::byte**>(scratch_)) {
    for (size_t slot = 0; slot < program.homes.size(); ++slot) slots_[slot] = home(slot);
    for (const UniformPort& port : program.uniform_inputs) fill(port);
  }

  void run(int64_t begin, int64_t end) {
    const int64_t whole_end = end - (end - begin) % kBlock;
    if (begin < whole_end) run_tiles(begin, whole_end);
    if (whole_end < end) run_partial_block(whole_end, end - whole_end);
  }

 private:
  std::byte* home(size_t slot) const { return scratch_ + program_.homes[slot]; }
  std::byte* element(const Port& port, int64_t index) const {
    return launch_.data(port.place) + index * port.width;
  }

  void fill(const UniformPort& port) {
    std::byte* block = home(port.slot);
    if (port.place.is_scalar()) {
      visit_scalar_type(port.place.dtype, [&]<typename T>(T) {
        std::fill_n(reinterpret_cast<T*>(block), port.count, launch_.scalar(port.place).to<T>());
      });
    } else {
      visit_width(port.width, [&]<typename T>(T) {
        std::fill_n(reinterpret_cast<T*>(block), port.count, T{*launch_.data<T>(port.place)});
      });
    }
  }

  void gather(const StridedPort& port, int64_t begin, int64_t count) {
    slots_[port.slot] = home(port.slot);
    visit_width(port.width, [&]<typename T>(T) {
      T* tile = reinterpret_cast<T*>(home(port.slot));
      T* data = launch_.data<T>(port.place);
      const int64_t step = port.walk.step(0);
      port.walk.for_runs(begin, begin + count, [&](int64_t index, auto at, int64_t length) {
        if (step == 1 && length == kTile) {
          slots_[port.slot] = reinterpret_cast<std::byte*>(data + at[0]);
        } else if (step == 0 && sizeof(T) == sizeof(wchar_t)) {
          // The C library picks the CPU's widest stores, which this file is not compiled for.
          std::wmemset(reinterpret_cast<wchar_t*>(tile + (index - begin)),
                       static_cast<wchar_t>(data[at[0]]), length);
        } else {
          copy_run(tile + (index - begin), 1, data + at[0], step, length);
        }
      });
    });
  }

  void execute(int64_t begin, int64_t count) {
    for (const StridedPort& port : program_.strided_inputs) gather(port, begin, count);
    const int64_t blocks = ceil_div(count, kBlock);
    for (const Instruction& instruction : program_.instructions) {
      instruction.loop(instruction, slots_, blocks);
    }
  }

  void run_tiles(int64_t begin, int64_t end) {
    for (const Port& port : program_.dense_inputs) slots_[port.slot] = element(port, begin);
    for (const Port& port : program_.outputs) slots_[port.slot] = element(port, begin);
    for (; begin + kTile < end; begin += kTile) {
      execute(begin, kTile);
      for (const Port& port : program_.dense_inputs) slots_[port.slot] += kTile * port.width;
      for (const Port& port : program_.outputs) slots_[port.slot] += kTile * port.width;
    }
    execute(begin, end - begin);
  }

  // A loop would run past the end of a dense port, so those are copied in and out.
  void run_partial_block(int64_t begin, int64_t count) {
    for (const Port& port : program_.dense_inputs) {
      slots_[port.slot] = home(port.slot);
      std::memset(home(port.slot), 0, kBlock * port.width);
      std::memcpy(home(port.slot), element(port, begin), count * port.width);
    }
    for (const Port& port : program_.outputs) slots_[port.slot] = home(port.slot);
    execute(begin, count);
    for (const Port& port : program_.outputs) {
      std::memcpy(element(port, begin), home(port.slot), count * port.width);
    }
  }

  const PointwiseProgram& program_;
  const Launch& launch_;
  std::byte* scratch_;
  std::byte** slots_;
};

}  // namespace

void PointwiseProgram::operator()(const Launch& launch) const {
  const auto cost = static_cast<int64_t>(homes.size()) * kTile;
  launch.parallel_for(ceil_div(count, kTile), cost, [&](int64_t begin, int64_t end, int thread) {
    Interpreter(*this, launch, thread).run(begin * kTile, std::min(count, end * kTile));
  });
}

}  // namespace tarry::backend::cpu
