// The folder of a distributed checkpoint, as the one rank that looks after it sees it.
//
// A save fills a new generation, and then replaces the index. Until that rename the old index names
// only old files, which are removed after it.
#pragma once

#include <filesystem>

namespace tarry::core::checkpoint {

// Returns the number of a new, empty generation. Throws if the folder has an index that it cannot
// read, as that may be someone else's file or a later Tarry's.
int64_t begin_generation(const std::filesystem::path& folder);

// Makes the generation, whose other files are complete, the checkpoint.
void commit_generation(const std::filesystem::path& folder, int64_t generation,
                       std::string_view index);

// Leaves any file that no save would have written. It never throws: what stays only takes up room.
void remove_generation(const std::filesystem::path& folder, int64_t generation);

}  // namespace tarry::core::checkpoint
