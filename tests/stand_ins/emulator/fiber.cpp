#include "tests/stand_ins/emulator/fiber.h"

#ifndef __x86_64__
#error "The emulated GPU's fibers are written for x86-64"
#endif

asm(R"(
  .pushsection .text
  .globl switch_fiber
  .hidden switch_fiber
  .type switch_fiber, @function
switch_fiber:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .size switch_fiber, . - switch_fiber
  .popsection
)");

namespace tarry::stand_in {

Fiber make_fiber(char* stack_end, void (*main)()) {
  constexpr int kSavedRegisters = 6;
  auto* top = reinterpret_cast<void (**)()>(stack_end);
  *--top = nullptr;  // Where `main` would return to. It also gives the alignment of a call.
  *--top = main;
  return top - kSavedRegisters;
}

}  // namespace tarry::stand_in
