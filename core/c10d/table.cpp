#include "core/c10d/table.h"

#include <charconv>
#include <cstring>

namespace c10d::detail {
namespace {

using tarry::fail;

void expect_words(const Request& request, size_t count) {
  if (request.words.size() != count) fail("Store", "a request makes no sense");
}

}  // namespace

Reply Table::apply(const Request& request) {
  const Words& words = request.words;
  switch (request.verb) {
    case Request::kSet:
      expect_words(request, 2);
      values_[words[0]] = words[1];
      return Words();
    case Request::kAppend:
      expect_words(request, 2);
      values_[words[0]] += words[1];
      return Words();
    case Request::kCompareSet:
      expect_words(request, 3);
      return Words{compare_set(words[0], words[1], words[2])};
    case Request::kAdd: {
      expect_words(request, 2);
      int64_t sum = 0;
      if (__builtin_add_overflow(counter(words[0]), to_number(words[1]), &sum)) {
        fail("Store", "adding {} to {} overflows", words[1], counter(words[0]));
      }
      return Words{values_[words[0]] = std::to_string(sum)};
    }
    case Request::kDelete:
      expect_words(request, 1);
      return values_.erase(words[0]) > 0 ? words : Words();
    case Request::kGet:
    case Request::kAwait: return look_up(words, request.verb == Request::kGet);
    case Request::kAwaitCount:
      expect_words(request, 2);
      return counter(words[0]) >= to_number(words[1]) ? Reply(Words()) : std::nullopt;
    case Request::kList: {
      Words keys;
      for (const auto& entry : values_) keys.push_back(entry.first);
      return keys;
    }
  }
  fail("Store", "a request is of an unknown kind");
}

std::string Table::compare_set(const std::string& key, const std::string& expected,
                               const std::string& desired) {
  if (!values_.contains(key) && !expected.empty()) return expected;
  std::string& value = values_[key];
  if (value == expected) value = desired;
  return value;
}

int64_t Table::counter(const std::string& key) const {
  const auto entry = values_.find(key);
  return entry == values_.end() ? 0 : to_number(entry->second);
}

Reply Table::look_up(const Words& keys, bool with_values) const {
  constexpr size_t kMaxReplyBytes = size_t{1} << 30;
  Words values;
  size_t total = 0;
  for (const std::string& key : keys) {
    const auto entry = values_.find(key);
    if (entry == values_.end()) return std::nullopt;
    if (!with_values) continue;
    total += entry->second.size();
    if (total > kMaxReplyBytes) fail("Store", "the values that were asked for exceed 1 GiB");
    values.push_back(entry->second);
  }
  return values;
}

std::chrono::milliseconds bounded(std::chrono::milliseconds timeout) {
  constexpr std::chrono::milliseconds kForever = std::chrono::years(10);
  return timeout.count() == 0 ? kForever : std::clamp(timeout, {}, kForever);
}

int64_t to_number(const std::string& text) {
  int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) fail("Store", "\"{:.40}\" is not a counter", text);
  return number;
}

std::string encode(const Words& words) {
  std::string bytes;
  for (const std::string& word : words) {
    const uint64_t size = word.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(word);
  }
  return bytes;
}

std::optional<std::string_view> take_word(std::string_view& bytes) {
  uint64_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (size > bytes.size() - sizeof size) return std::nullopt;
  const std::string_view word = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return word;
}

Words decode_words(std::string_view bytes) {
  Words words;
  while (const auto word = take_word(bytes)) words.emplace_back(*word);
  if (!bytes.empty()) fail("Store", "a message is cut short");
  return words;
}

std::string encode(const Request& request) {
  return static_cast<char>(request.verb) + encode(request.words);
}

Request decode_request(std::string_view bytes) {
  if (bytes.empty()) fail("Store", "a request is empty");
  return {static_cast<Request::Verb>(bytes[0]), decode_words(bytes.substr(1))};
}

}  // namespace c10d::detail
