// GPT-2's byte-level byte-pair encoding, from a folder's vocab.json and merges.txt.
//
//   const gpt2::Tokenizer tokenizer(folder);
//   const gpt2::Tokens tokens = tokenizer.encode("Hello world");  // 15496, 995
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpt2 {

using Tokens = std::vector<int64_t>;

class Tokenizer {
 public:
  explicit Tokenizer(const std::string& folder);

  int64_t size() const { return static_cast<int64_t>(bytes_.size()); }
  // What stood between the documents that the model learnt from. In a text it is "<|endoftext|>".
  std::optional<int64_t> end_of_text() const { return end_of_text_; }

  // Throws unless the text is UTF-8.
  Tokens encode(std::string_view text) const;
  // A token may hold part of a character, so the result need not be UTF-8.
  std::string decode(std::span<const int64_t> tokens) const;

 private:
  using Ids = std::unordered_map<std::string, int64_t>;  // By a token's spelling in the files.
  struct Merge {
    int64_t rank;  // The lowest goes first.
    int64_t result;
  };

  Ids read_vocabulary(const std::string& path);
  void read_merges(const std::string& path, const Ids& ids);
  const Merge* find_merge(int64_t left, int64_t right) const;
  void encode_word(std::string_view word, Tokens& tokens) const;

  std::vector<std::string> bytes_;  // By token.
  Tokens token_of_byte_;
  std::unordered_map<int64_t, Merge> merges_;  // By left * size() + right.
  std::optional<int64_t> end_of_text_;
};

}  // namespace gpt2
