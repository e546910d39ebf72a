#include "tests/stand_ins/emulator/traps.h"

#include <array>
#include <csignal>
#include <cstdint>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/grid.h"
#include "tests/stand_ins/emulator/memory.h"

namespace tarry::stand_in {
namespace {

std::array<struct sigaction, NSIG> earlier_actions;

void on_fault(int signal, siginfo_t* info, void* /*context*/) {
  if (is_in_kernel()) {
    if (signal == SIGFPE) kernel_breach("divides an integer by zero, or overflows a division");
    kernel_breach(signal == SIGILL ? "traps" : "makes a misaligned or wild access");
  }
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(info->si_addr) - reinterpret_cast<uintptr_t>(address_space());
  if (signal == SIGSEGV && offset < kAddressSpaceBytes) {
    breach(find_allocation(info->si_addr) ? "host code touches device memory"
                                          : "host code goes outside live pinned or device memory");
  }
  sigaction(signal, &earlier_actions[signal], nullptr);
  // A fault comes again when its instruction is retried. A signal that was sent does not.
  if (info->si_code <= 0) std::raise(signal);
}

}  // namespace

void install_traps() {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : {SIGSEGV, SIGFPE, SIGILL}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
}

}  // namespace tarry::stand_in
