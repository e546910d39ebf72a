#include "backend/source_line.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cxxabi.h>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace tarry::backend {
namespace {

struct Location {
  std::string_view file;
  int line = 0;

  bool is_in_library() const {
    return file.find("include/tarry/") != std::string_view::npos ||
           file.find("include/c++/") != std::string_view::npos;
  }
};

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Only what is in the file itself counts: libdw's own search may ask a debuginfod server.
int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                       GElf_Word, char**) {
  return -1;
}

// Searches every unit, because Clang leaves out the index that dwarf_addrdie() relies on.
Dwarf_Die* find_unit(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, address - bias) != 1) {
    unit = dwfl_module_nextcu(module, unit, &bias);
  }
  return unit;
}

std::optional<Location> inlined_at(Dwarf_Die& call, Dwarf_Files* files) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  if (dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &line) != 0) {
    return std::nullopt;
  }
  const char* name = dwarf_filesrc(files, file, nullptr, nullptr);
  if (name == nullptr) return std::nullopt;
  return Location{name, static_cast<int>(line)};
}

// Appends the inlined calls within `scope` that lead to `address`, innermost first. A scope that
// does not cover the address is searched too, since it may declare a lambda that does.
bool find_inlined_calls(Dwarf_Die& scope, Dwarf_Addr address, Dwarf_Files* files,
                        std::vector<Location>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (find_inlined_calls(child, address, files, calls) || dwarf_haspc(&child, address) == 1) {
      if (const auto call = inlined_at(child, files)) calls.push_back(*call);
      return true;
    }
  }
  return false;
}

std::optional<Location> find_location(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = find_unit(module, address, bias);
  Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr;
  const char* file = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  if (file == nullptr) return std::nullopt;

  Location location{file};
  dwarf_lineno(row, &location.line);
  Dwarf_Files* files = nullptr;
  if (location.is_in_library() && dwarf_getsrcfiles(unit, &files, nullptr) == 0) {
    std::vector<Location> calls;
    find_inlined_calls(*unit, address - bias, files, calls);
    for (size_t i = 0; i < calls.size() && location.is_in_library(); ++i) location = calls[i];
  }
  return location;
}

std::string demangle(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name != nullptr ? name.get() : symbol;
}

class Resolver {
 public:
  std::string describe(Dwarf_Addr return_address) {
    const std::lock_guard lock(mutex_);
    // The return address itself may belong to the next line, or even the next function.
    const Dwarf_Addr address = return_address - 1;
    Dwfl_Module* module = find_module(address);
    if (module == nullptr) return fmt::format("{:#x}", return_address);
    if (const std::optional<Location> location = find_location(module, address)) {
      return fmt::format("{}:{}", base_name(location->file), location->line);
    }

    GElf_Off offset = 0;
    GElf_Sym symbol;
    if (const char* name =
            dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr)) {
      return fmt::format("{}+{:#x}", demangle(name), offset + 1);
    }
    Dwarf_Addr start = 0;
    const char* path =
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    return fmt::format("{}+{:#x}", base_name(path), return_address - start);
  }

 private:
  // Libraries come and go, so they are listed anew. Those that stayed keep their parsed tables.
  Dwfl_Module* find_module(Dwarf_Addr address) {
    if (process_ == nullptr) return nullptr;
    dwfl_report_begin(process_);
    dwfl_linux_proc_report(process_, getpid());
    dwfl_report_end(process_, nullptr, nullptr);
    Dwfl_Module* module = dwfl_addrmodule(process_, address);
    Dwarf_Addr end = 0;
    dwfl_module_info(module, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr);
    return address < end ? module : nullptr;
  }

  std::mutex mutex_;
  const Dwfl_Callbacks callbacks_{dwfl_linux_proc_find_elf, find_no_debug_file, nullptr, nullptr};
  Dwfl* const process_ = dwfl_begin(&callbacks_);
};

}  // namespace

std::string source_line(CallSite site) {
  if (site == nullptr) return "an unknown line";
  // Never destroyed, since exit handlers report errors too.
  static auto* const resolver = new Resolver;
  return resolver->describe(reinterpret_cast<uintptr_t>(site));
}

}  // namespace tarry::backend
