#include "tokenizer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <queue>
#include <sstream>
#include <utility>

#include "files.h"
#include "unicode.h"

namespace gpt2 {
namespace {

constexpr std::string_view kEndOfText = "<|endoftext|>";

// The files spell each byte as a visible character: itself where Latin-1 has one, and otherwise the
// next from U+0100 on. These are those characters in UTF-8.
std::vector<std::string> spell_bytes() {
  std::vector<std::string> spellings;
  int spare = 0x100;
  for (int byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    const int code = visible ? byte : spare++;
    if (code < 0x80) {
      spellings.emplace_back(1, static_cast<char>(code));
    } else {
      spellings.push_back(
          {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))});
    }
  }
  return spellings;
}

// A token that was added by hand may have characters that spell no byte. They stand for themselves.
std::string to_bytes(std::string_view spelling,
                     const std::unordered_map<std::string, char>& byte_of) {
  std::string bytes;
  while (!spelling.empty()) {
    const auto found = byte_of.find(std::string(spelling.substr(0, 2)));
    bytes += found == byte_of.end() ? spelling.front() : found->second;
    spelling.remove_prefix(found == byte_of.end() ? 1 : found->first.size());
  }
  return bytes;
}

}  // namespace

Tokenizer::Tokenizer(const std::string& folder) {
  const Ids ids = read_vocabulary(folder + "/vocab.json");
  read_merges(folder + "/merges.txt", ids);
  if (const auto found = ids.find(std::string(kEndOfText)); found != ids.end()) {
    end_of_text_ = found->second;
  }
}

Tokenizer::Ids Tokenizer::read_vocabulary(const std::string& path) {
  const nlohmann::json vocabulary = read_object(path);
  std::unordered_map<std::string, char> byte_of;
  const std::vector<std::string> spellings = spell_bytes();
  for (int byte = 0; byte < 256; ++byte) byte_of[spellings[byte]] = static_cast<char>(byte);

  Ids ids;
  bytes_.resize(vocabulary.size());
  for (const auto& item : vocabulary.items()) {
    const nlohmann::json& id = item.value();
    if (!id.is_number_unsigned() || id >= bytes_.size() || !bytes_[id.get<size_t>()].empty()) {
      refuse(path, "gives '" + item.key() + "' the id " + id.dump() +
                       ", but must use each from 0 to " + std::to_string(size() - 1) + " once");
    }
    bytes_[id.get<size_t>()] = to_bytes(item.key(), byte_of);
    ids[item.key()] = id.get<int64_t>();
  }
  for (int byte = 0; byte < 256; ++byte) {
    const auto found = ids.find(spellings[byte]);
    if (found == ids.end()) refuse(path, "has no token for the byte " + std::to_string(byte));
    token_of_byte_.push_back(found->second);
  }
  return ids;
}

void Tokenizer::read_merges(const std::string& path, const Ids& ids) {
  std::istringstream lines(read_text(path));
  int64_t number = 0;
  const auto refuse_line = [&](const std::string& problem) {
    refuse(path, "line " + std::to_string(number) + ": " + problem);
  };
  const auto id_of = [&](const std::string& spelling) {
    if (!ids.contains(spelling)) refuse_line("'" + spelling + "' is not in vocab.json");
    return ids.at(spelling);
  };
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.empty() || (number == 1 && line.starts_with("#version"))) continue;
    if (std::ranges::count(line, ' ') != 1) refuse_line("expected two tokens with a space between");
    const size_t space = line.find(' ');
    const std::string left = line.substr(0, space), right = line.substr(space + 1);
    const int64_t left_id = id_of(left), right_id = id_of(right);
    merges_[left_id * size() + right_id] = {number, id_of(left + right)};
  }
  if (merges_.empty()) refuse(path, "has no merges");
}

const Tokenizer::Merge* Tokenizer::find_merge(int64_t left, int64_t right) const {
  const auto found = merges_.find(left * size() + right);
  return found == merges_.end() ? nullptr : &found->second;
}

// Merges the pair of lowest rank, the leftmost first, until none is left. A text without spaces is
// one long word, so the pairs wait in a heap and are not searched for each time.
void Tokenizer::encode_word(std::string_view word, Tokens& tokens) const {
  struct Part {
    int64_t token, previous, next;  // `next` is `end` also in one that has been merged away.
  };
  const auto end = static_cast<int64_t>(word.size());
  std::vector<Part> parts(end);
  for (int64_t i = 0; i < end; ++i) {
    parts[i] = {token_of_byte_[static_cast<unsigned char>(word[i])], i - 1, i + 1};
  }
  const auto merge_at = [&](int64_t i) -> const Merge* {
    if (i < 0 || parts[i].next == end) return nullptr;
    return find_merge(parts[i].token, parts[parts[i].next].token);
  };
  using Candidate = std::pair<int64_t, int64_t>;  // A rank, and the left part.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](int64_t i) {
    if (const Merge* merge = merge_at(i)) candidates.emplace(merge->rank, i);
  };

  for (int64_t i = 0; i < end; ++i) offer(i);
  while (!candidates.empty()) {
    const auto [rank, i] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(i);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the two has changed since.
    parts[i].token = merge->result;
    parts[i].next = std::exchange(parts[parts[i].next].next, end);
    if (parts[i].next != end) parts[parts[i].next].previous = i;
    offer(parts[i].previous);
    offer(i);
  }
  for (int64_t i = 0; i != end; i = parts[i].next) tokens.push_back(parts[i].token);
}

Tokens Tokenizer::encode(std::string_view text) const {
  Tokens tokens;
  while (true) {
    const size_t stop = end_of_text_ ? text.find(kEndOfText) : std::string_view::npos;
    for_each_word(text.substr(0, stop), [&](std::string_view word) { encode_word(word, tokens); });
    if (stop == std::string_view::npos) return tokens;
    tokens.push_back(*end_of_text_);
    text.remove_prefix(stop + kEndOfText.size());
  }
}

std::string Tokenizer::decode(std::span<const int64_t> tokens) const {
  std::string bytes;
  for (const int64_t token : tokens) bytes += bytes_.at(token);
  return bytes;
}

}  // namespace gpt2
