#include "backend/cuda/compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <future>
#include <utility>

#include "backend/runtime/log.h"
#include "ir/fail.h"

namespace tarry::backend::cuda {
namespace {

struct Header {
  const char* name;
  const char* text;
};

constexpr Header kHeaders[] = {
#include "device_headers.inc"
};

// Only the headers that a source reaches belong in its cache key.
void collect_headers(std::string_view source, std::vector<const Header*>& found) {
  for (const Header& header : kHeaders) {
    if (source.find(fmt::format("#include \"{}\"", header.name)) == std::string_view::npos)
      continue;
    if (std::find(found.begin(), found.end(), &header) != found.end()) continue;
    found.push_back(&header);
    collect_headers(header.text, found);
  }
}

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail("cuda", "NVRTC failed: {}", nvrtcGetErrorString(status));
}

class NvrtcProgram {
 public:
  NvrtcProgram(const std::string& source, const std::vector<const Header*>& headers) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const Header* header : headers) {
      names.push_back(header->name);
      texts.push_back(header->text);
    }
    check(nvrtcCreateProgram(&program_, source.c_str(), "kernel.cu",
                             static_cast<int>(headers.size()), texts.data(), names.data()));
  }
  ~NvrtcProgram() { nvrtcDestroyProgram(&program_); }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;

  nvrtcResult compile(const std::vector<std::string>& options) {
    std::vector<const char*> words(options.size());
    std::transform(options.begin(), options.end(), words.begin(),
                   [](const std::string& option) { return option.c_str(); });
    return nvrtcCompileProgram(program_, static_cast<int>(words.size()), words.data());
  }

  std::string cubin() const { return fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN); }
  // Its size counts a null at the end.
  std::string log() const {
    std::string text = fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (!text.empty()) text.pop_back();
    return text;
  }

 private:
  std::string fetch(nvrtcResult (*get_size)(nvrtcProgram, size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) const {
    size_t size = 0;
    check(get_size(program_, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(program_, bytes.data()));
    return bytes;
  }

  nvrtcProgram program_ = nullptr;
};

std::vector<std::string> options_for(int architecture) {
  // Each op rounds on its own, so that fusing changes no value. Kernels ask for fma by name.
  return {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++20", "--fmad=false"};
}

}  // namespace

Compiler::Compiler(Context& context, std::function<void()> started)
    : context_(context),
      started_(std::move(started)),
      options_(options_for(context.architecture())),
      cache_(context.settings().cache_folder) {}

const Function& Compiler::request(const std::string& name, const std::string& source) {
  Entry& entry = *programs_.try_emplace(source).first;
  const Function& function = entry.second.functions[name];
  if (function.handle == nullptr &&
      std::find(pending_.begin(), pending_.end(), &entry) == pending_.end()) {
    pending_.push_back(&entry);
  }
  return function;
}

void Compiler::finish() {
  if (pending_.empty()) return;
  context_.throw_if_failed();  // At exit, NVRTC may be gone.
  const ProfilerRange range("compile kernels");
  const std::vector<Entry*> entries = std::exchange(pending_, {});
  const std::vector<std::string> cubins = cubins_of(entries);
  started_();
  context_.when_idle([&] {
    for (size_t i = 0; i < entries.size(); ++i) load(entries[i]->second, cubins[i]);
  });
}

std::vector<std::string> Compiler::cubins_of(const std::vector<Entry*>& entries) const {
  std::vector<std::string> cubins(entries.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < entries.size(); i = next++) {
      if (entries[i]->second.library == nullptr) cubins[i] = cubin_of(entries[i]->first);
    }
  };
  // A future waits for its thread when it goes, so none outlives an exception.
  std::vector<std::future<void>> helpers(
      std::min<size_t>(context_.settings().threads, entries.size()) - 1);
  for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, work);
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return cubins;
}

std::string Compiler::cubin_of(const std::string& source) const {
  std::vector<const Header*> headers;
  collect_headers(source, headers);
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  std::string recipe = fmt::format("{}.{}\n{}", major, minor, source);
  for (const std::string& option : options_) recipe += option;
  for (const Header* header : headers) recipe += header->text;
  if (std::optional<std::string> cubin = cache_.find(recipe)) return *std::move(cubin);

  log(LogLevel::kTrace, [&] { return "compiling a kernel:\n" + source; });
  NvrtcProgram program(source, headers);
  if (const nvrtcResult status = program.compile(options_); status != NVRTC_SUCCESS) {
    fail("cuda", "NVRTC {}.{} cannot compile a kernel for sm_{}: {}\n{}\nIts source is:\n{}", major,
         minor, context_.architecture(), nvrtcGetErrorString(status), program.log(), source);
  }
  std::string cubin = program.cubin();
  cache_.store(recipe, cubin);
  return cubin;
}

void Compiler::load(Program& program, const std::string& cubin) {
  if (program.library == nullptr) {
    cuda::check(cudaLibraryLoadData(&program.library, cubin.data(), nullptr, nullptr, 0, nullptr,
                                    nullptr, 0),
                "load a kernel");
  }
  for (auto& [name, function] : program.functions) {
    if (function.handle != nullptr) continue;
    cudaKernel_t handle = nullptr;
    cuda::check(cudaLibraryGetKernel(&handle, program.library, name.c_str()), "find " + name);
    // Otherwise its first launch would load it, perhaps behind a collective.
    cudaFuncAttributes attributes;
    cuda::check(cudaFuncGetAttributes(&attributes, handle), "load " + name);
    function.handle = handle;
  }
}

}  // namespace tarry::backend::cuda
