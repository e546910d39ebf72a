// Compiles device code with GCC, behind shim.cuh, into a shared object.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string_view>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/image.h"
#include "tests/stand_ins/emulator/scratch_folder.h"
#include "tests/stand_ins/nvrtc/program.h"

namespace tarry::stand_in {
namespace {

struct Embedded {
  const char* name;
  std::string_view text;
};

constexpr Embedded kShim[] = {
    {
        "kernel_abi.h",
#include "kernel_abi.h.inc"
    },
    {
        "shim.cuh",
#include "shim.cuh.inc"
    },
    {
        "math.cuh",
#include "math.cuh.inc"
    },
};

constexpr std::string_view kPtxTwin =
#include "ptx.cuh.inc"
    ;

// -Og, since -O1 splits a vector's load into its elements and hides its alignment. The thread
// sanitizer, since the address sanitizer leaves out a store that follows a load of the same place.
constexpr std::string_view kFlags =
    "-x c++ -std=c++17 -w -pipe -Og -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 "
    "-ffp-contract=off -fwrapv -fno-strict-aliasing -fno-math-errno -fno-exceptions -fno-rtti "
    "-fno-threadsafe-statics -fno-asynchronous-unwind-tables -fno-stack-protector -fno-gnu-unique "
    "-fvisibility=hidden -fPIC -fno-plt -shared -nostdinc -nostdlib -fno-use-linker-plugin "
    "-D__CUDACC__ -D__CUDACC_RTC__";

constexpr const char* kWordCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// Turns each __grid_constant__ parameter into a reference, so that threads share one copy.
void pass_by_reference(std::string& text) {
  constexpr std::string_view kMark = "__grid_constant__";
  for (size_t at = 0; (at = text.find(kMark, at)) != std::string::npos;) {
    const bool in_comment = text.find("//", text.rfind('\n', at) + 1) < at;
    at += kMark.size();
    size_t end = at;
    for (int depth = 1; depth > 0 && ++end < text.size();) {
      depth += (text[end] == '(') - (text[end] == ')');
    }
    if (in_comment || end >= text.size()) continue;
    const size_t last_word =
        text.find_last_not_of(kWordCharacters, text.find_last_of(kWordCharacters, end)) + 1;
    const bool is_named = text.find_first_of(kWordCharacters, at) < last_word;
    text.insert(is_named ? last_word : end, "&");
  }
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

// The changes that a macro cannot make.
std::string adapt(std::string text) {
  pass_by_reference(text);
  // __shared__ is an attribute to NVRTC, and here it is `static`, which is stricter about company.
  replace_all(text, "static __shared__", "__shared__");
  replace_all(text, "__shared__ alignas(", "__shared__ __align__(");
  return text;
}

// The number after `mark`, or 0.
unsigned number_after(const std::string& text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string::npos ? 0 : std::strtoul(&text[at + mark.size()], nullptr, 10);
}

// Defines stand_in_program, from heads in the PTX such as
//   .visible .entry add(.param .align 8 .b8 add_param_0[24]) .maxntid 256, 1, 1 {
std::string describe_program(const std::string& ptx, int architecture) {
  constexpr std::string_view kMark = ".entry ";
  std::ostringstream checks;
  std::ostringstream entries;
  for (size_t at = ptx.find(kMark); at != std::string::npos; at = ptx.find(kMark, at)) {
    at += kMark.size();
    const std::string head = ptx.substr(at, ptx.find('{', at) - at);
    const std::string name = head.substr(0, head.find('('));
    const unsigned bytes = number_after(head, "_param_0[");
    checks << "static_assert(stand_in::parameter_bytes(" << name << ") == " << bytes
           << ", \"the parameter of " << name << " has another size on the GPU\");\n";
    entries << "{\"" << name << "\", " << bytes << ", " << number_after(head, ".maxntid") << "}, ";
  }
  return "\n" + checks.str() + "const StandInEntry stand_in_entries[] = {" + entries.str() +
         "{}};\nextern \"C\" __attribute__((visibility(\"default\"))) const StandInProgram "
         "stand_in_program = {" +
         std::to_string(architecture) + ", stand_in_entries};\n";
}

std::string compiler() {
  const char* const chosen = std::getenv("CXX");
  return chosen != nullptr && *chosen != '\0' ? chosen : "c++";
}

std::vector<std::string> base_command() {
  std::istringstream words(compiler() + " " + std::string(kFlags));
  std::vector<std::string> command;
  for (std::string word; words >> word;) command.push_back(word);
  return command;
}

// Says whether it succeeded. What it prints goes to the file `log`.
bool run(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  // It must not keep this process's sockets open, or peers would be late to see the process end.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) breach("set CXX to GCC: cannot run " + command[0] + ": " + std::strerror(error));

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

Compiled compile_for_host(const Program& program, const std::vector<std::string>& options,
                          int architecture, const std::string& ptx) {
  const ScratchFolder folder;
  for (const Embedded& file : kShim) folder.write(std::string("shim/") + file.name, file.text);
  for (const SourceFile& header : program.headers) {
    const bool is_ptx = header.name == "ptx.cuh" || header.name.ends_with("/ptx.cuh");
    folder.write("program/" + header.name, is_ptx ? std::string(kPtxTwin) : adapt(header.text));
  }
  const std::string source =
      folder.write("program.cu", adapt(program.source.text) + describe_program(ptx, architecture));

  std::vector<std::string> command = base_command();
  for (const std::string& option : options) {
    if (option.starts_with("-D") || option.starts_with("-std=") || option.starts_with("--std=")) {
      command.push_back(option);
    }
  }
  command.insert(command.end(), {"-D__CUDA_ARCH__=" + std::to_string(architecture * 10), "-include",
                                 folder.path("shim/shim.cuh"), "-I", folder.path("program"), source,
                                 "-o", folder.path("kernels.so")});
  if (!run(command, folder.path("log"))) {
    return {NVRTC_ERROR_COMPILATION,
            "NVRTC accepts this program, but the stand-in's host compiler does not:\n" +
                folder.read("log")};
  }
  return {.code = make_cubin(folder.read("kernels.so"))};
}

size_t host_compiler_hash() { return std::hash<std::string>()(TARRY_SHIM_DIGEST + compiler()); }

}  // namespace tarry::stand_in
