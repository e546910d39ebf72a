#include "backend/cuda/cubin_cache.h"

#include <fmt/core.h>

#include <atomic>
#include <fstream>
#include <random>
#include <sstream>

#include "backend/runtime/log.h"
#include "ir/hash.h"

namespace tarry::backend::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = "kernels-v1";  // A new layout of entries takes a new folder.
constexpr size_t kDigestLength = 32;

std::string hex_digest(std::string_view bytes) {
  const ir::Digest digest = ir::digest_of(bytes);
  return fmt::format("{:016x}{:016x}", digest.high, digest.low);
}

}  // namespace

CubinCache::CubinCache(const std::string& root) {
  if (!root.empty()) folder_ = fs::path(root) / kFolder;
}

std::optional<std::string> CubinCache::find(std::string_view recipe) const {
  if (folder_.empty()) return std::nullopt;
  std::ostringstream content;
  content << std::ifstream(folder_ / hex_digest(recipe), std::ios::binary).rdbuf();
  const std::string_view entry = content.view();
  if (entry.size() <= kDigestLength) return std::nullopt;
  const std::string_view cubin = entry.substr(kDigestLength);
  if (!entry.starts_with(hex_digest(cubin))) return std::nullopt;
  return std::string(cubin);
}

void CubinCache::store(std::string_view recipe, std::string_view cubin) const {
  if (folder_.empty()) return;
  const fs::path entry = folder_ / hex_digest(recipe);
  // Hosts may share the folder, so a process's number would not tell writers apart.
  std::random_device random;
  const fs::path draft = fmt::format("{}.{:x}{:x}", entry.string(), random(), random());

  std::error_code error;
  fs::create_directories(folder_, error);
  std::ofstream file(draft, std::ios::binary);
  file << hex_digest(cubin) << cubin;
  file.close();
  if (file) fs::rename(draft, entry, error);
  if (file && !error) return;

  fs::remove(draft, error);
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  log(LogLevel::kWarn, [&] {
    return fmt::format("cannot write to {}, so each run compiles its kernels (TARRY_CACHE_DIR)",
                       folder_.string());
  });
}

}  // namespace tarry::backend::cuda
