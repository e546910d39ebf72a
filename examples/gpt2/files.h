// Reads the text files of a model's folder, and the text to train on.
//
//   const nlohmann::json config = gpt2::read_object(folder + "/config.json");
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace gpt2 {

// Throws "'PATH' PROBLEM".
[[noreturn]] void refuse(const std::string& path, const std::string& problem);

// The file must be UTF-8. A byte order mark is dropped and CRLF becomes LF, so that the tokens do
// not depend on the editor that saved it.
std::string read_text(const std::string& path);

// The file must hold a JSON object.
nlohmann::json read_object(const std::string& path);

}  // namespace gpt2
