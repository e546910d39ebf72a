// The parts of the tokenizer that need to know Unicode.
//
//   gpt2::for_each_word("It's 9 am", visit);  // "It", "'s", " 9", " am"
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gpt2 {

// The offset of the first sequence that is not UTF-8, if there is one.
std::optional<size_t> find_invalid_utf8(std::string_view bytes);

// Cuts `text` into the pieces that GPT-2 never merges across. Throws unless it is UTF-8.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit);

// A model may write any bytes. This puts U+FFFD for each that is not UTF-8 or could upset a
// terminal.
std::string printable(std::string_view bytes);

}  // namespace gpt2
