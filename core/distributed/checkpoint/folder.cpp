#include "core/distributed/checkpoint/folder.h"

#include "core/distributed/checkpoint/index.h"
#include "core/serialize/io.h"

namespace tarry::core::checkpoint {
namespace {

namespace fs = std::filesystem;

// None if it cannot be listed.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

bool is_ours(std::string_view name) {
  return name == kIndexFile || name == kOptimizerFile || is_temporary(name) ||
         (name.starts_with("rank-") && name.ends_with(".safetensors"));
}

void remove_generations_but(const fs::path& folder, int64_t kept) {
  for (const std::string& name : names_in(folder)) {
    const std::optional<int64_t> generation = generation_of(name);
    if (generation && *generation != kept) remove_generation(folder, *generation);
  }
}

}  // namespace

int64_t begin_generation(const fs::path& folder) {
  fs::create_directories(folder);
  const fs::path index = folder / kIndexFile;
  int64_t generation = fs::exists(index) ? read_index(index).generation : 0;
  remove_generations_but(folder, generation);  // Saves that were killed must not fill the disk.
  do {
    ++generation;
  } while (!fs::create_directory(folder / folder_of(generation)));
  sync_folder(folder);
  return generation;
}

// The index is written within the generation, so that nothing is ever left lying outside one.
void commit_generation(const fs::path& folder, int64_t generation, std::string_view index) {
  const fs::path staged = folder / folder_of(generation) / kIndexFile;
  attempt("write", (folder / kIndexFile).string(), [&] {
    write_atomically(staged, [&](const formats::Output& output) { output(0, index); });
    rename_durably(staged, folder / kIndexFile);
  });
  remove_generations_but(folder, generation);
}

void remove_generation(const fs::path& folder, int64_t generation) {
  const fs::path shards = folder / folder_of(generation);
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(shards, ignored))) return;
  for (const std::string& name : names_in(shards)) {
    if (is_ours(name)) fs::remove(shards / name, ignored);
  }
  fs::remove(shards, ignored);
}

}  // namespace tarry::core::checkpoint
