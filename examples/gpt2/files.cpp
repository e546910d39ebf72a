#include "files.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../read_file.h"
#include "unicode.h"

namespace gpt2 {

void refuse(const std::string& path, const std::string& problem) {
  throw std::runtime_error("'" + path + "' " + problem);
}

std::string read_text(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string file = gpt::read_file(path);
  std::string_view bytes = file;
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());

  if (const auto bad = find_invalid_utf8(bytes)) {
    const auto line = 1 + std::ranges::count(bytes.substr(0, *bad), '\n');
    refuse(path, "is not UTF-8 in line " + std::to_string(line) + "; iconv can convert it");
  }
  std::string text;
  text.reserve(bytes.size());
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    if (!bytes.starts_with("\r\n")) text += bytes.front();
  }
  return text;
}

nlohmann::json read_object(const std::string& path) {
  nlohmann::json parsed;
  try {
    parsed = nlohmann::json::parse(read_text(path));
  } catch (const nlohmann::json::exception& error) {
    const std::string what = error.what();  // Starts with "[json.exception.NAME] ".
    refuse(path, "is not JSON:" + what.substr(what.find(']') + 1));
  }
  if (!parsed.is_object()) refuse(path, "is not a JSON object");
  return parsed;
}

}  // namespace gpt2
