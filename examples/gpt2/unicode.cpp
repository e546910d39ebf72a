#include "unicode.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>

namespace gpt2 {
namespace {

class Pattern {
 public:
  Pattern(const std::string& source, uint32_t options) {
    int error = 0;
    size_t offset = 0;
    code_.reset(
        pcre2_compile(units(source), source.size(), PCRE2_UTF | options, &error, &offset, nullptr));
    if (!code_) fail(error);
    found_.reset(pcre2_match_data_create(1, nullptr));
    if (!found_) throw std::bad_alloc();
  }

  // Returns PCRE2's status, which is negative unless there is a match.
  int search(std::string_view text, size_t from, uint32_t options = 0) {
    return pcre2_match(code_.get(), units(text), text.size(), from, options, found_.get(), nullptr);
  }

  // Of the last match, or of the last sequence that was refused.
  size_t start() const { return pcre2_get_startchar(found_.get()); }
  size_t end() const { return pcre2_get_ovector_pointer(found_.get())[1]; }

  [[noreturn]] static void fail(int status) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(status, message.data(), message.size());
    throw std::runtime_error(std::string("cannot split the text into words: ") +
                             reinterpret_cast<const char*>(message.data()));
  }

 private:
  static PCRE2_SPTR units(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
  }

  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_{nullptr, pcre2_code_free};
  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> found_{nullptr,
                                                                        pcre2_match_data_free};
};

// GPT-2's pattern, with Unicode's white space spelled out: PCRE2's \s also takes U+180E.
std::string word_pattern() {
  const std::string space = R"(\p{Z}\t-\r\x{85})";
  return R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{L}\p{N})" + space + "]+|[" + space +
         "]+(?![^" + space + "])|[" + space + "]+";
}

}  // namespace

std::optional<size_t> find_invalid_utf8(std::string_view bytes) {
  Pattern nothing("", PCRE2_ANCHORED);  // PCRE2 checks the whole subject before it matches.
  return nothing.search(bytes, 0) < 0 ? std::optional(nothing.start()) : std::nullopt;
}

void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) {
  Pattern word(word_pattern(), PCRE2_ANCHORED);
  for (size_t at = 0; at < text.size(); at = word.end()) {
    // Checking the rest of the text at every word would take quadratic time.
    const int status = word.search(text, at, at == 0 ? 0 : PCRE2_NO_UTF_CHECK);
    if (status < 0) Pattern::fail(status);
    visit(text.substr(at, word.end() - at));
  }
}

std::string printable(std::string_view bytes) {
  Pattern harmless(R"([\t\n\P{Cc}]*)", PCRE2_ANCHORED);
  std::string shown;
  while (true) {
    const std::string_view valid = bytes.substr(0, find_invalid_utf8(bytes).value_or(bytes.size()));
    if (const int status = harmless.search(valid, 0); status < 0) Pattern::fail(status);
    shown += bytes.substr(0, harmless.end());
    if (harmless.end() == bytes.size()) return shown;
    shown += "\xEF\xBF\xBD";
    bytes.remove_prefix(harmless.end() + 1);
  }
}

}  // namespace gpt2
