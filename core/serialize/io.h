// Files and streams as the inputs and outputs of core/serialize/formats.
#pragma once

#include <iosfwd>

#include "core/record/call.h"
#include "core/serialize/formats/bytes.h"
#include "ir/fail.h"

namespace tarry::core {

formats::Input input_from_file(const std::string& filename);
// It borrows the stream. One that can seek is read from its start, as LibTorch does.
formats::Input input_from_stream(std::istream& stream);

using Producer = std::function<void(const formats::Output&)>;

std::string in_memory(const Producer& produce);
// Whatever goes wrong, a power cut included, the file is then either as it was or complete.
void write_atomically(const std::string& filename, const Producer& produce);
// Whether a file's name is of the kind that it leaves behind if it is killed.
bool is_temporary(std::string_view name);

// Makes changes to a folder's entries last. They have happened, so a failure is no error.
void sync_folder(const std::string& folder);
void rename_durably(const std::string& from, const std::string& to);

// Runs `body`, and puts the call and "cannot VERB OBJECT" before the cause of any failure.
template <typename Body>
auto attempt(std::string_view verb, std::string_view object, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(call_name(), "cannot {} {}: {}", verb, object, error.what());
  }
}

}  // namespace tarry::core
