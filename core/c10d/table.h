// What every built-in store is made of: a table that answers requests, and a keeper for it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/transport/posix.h"

namespace c10d::detail {

using tarry::backend::Clock;
using Words = std::vector<std::string>;

// Users' keys have a slash in front here, which keeps them apart from a store's own.
struct Request {
  // Files and sockets hold these numbers.
  enum Verb : uint8_t {
    kSet,         // key, value
    kAppend,      // key, value
    kCompareSet,  // key, expected, desired -> value
    kAdd,         // key, number -> number
    kDelete,      // key -> the key, if it was there
    kGet,         // keys -> values, once all are there
    kAwait,       // keys -> nothing, once all are there
    kAwaitCount,  // key, number -> nothing, once the counter has reached it
    kList,        // -> keys
  };

  bool writes() const { return verb <= kDelete; }

  Verb verb;
  Words words = {};
};

// Nothing while what the request waits for is not there.
using Reply = std::optional<Words>;

class Table {
 public:
  // Throws, having changed nothing, if the request makes no sense.
  Reply apply(const Request& request);

 private:
  std::string compare_set(const std::string& key, const std::string& expected,
                          const std::string& desired);
  int64_t counter(const std::string& key) const;
  Reply look_up(const Words& keys, bool with_values) const;

  std::map<std::string, std::string> values_;
};

class Keeper {
 public:
  virtual ~Keeper() = default;

  // Any thread. It tries once at least, and then until the deadline.
  virtual Reply execute(const Request& request, Clock::time_point deadline) = 0;
  // "the FileStore at /tmp/job".
  virtual std::string describe() const = 0;
};

// A peer that this rank waits for in a store may itself be waiting for this rank's collectives. So
// this submits them, without blocking, and ends a batch of sends and receives too if it must wait.
Reply execute_in_job(Keeper& keeper, const Request& request, Clock::time_point deadline);
void flush_for_store(bool will_wait);

// A timeout of zero is none. This makes it one that never comes, and that overflows no clock.
std::chrono::milliseconds bounded(std::chrono::milliseconds timeout);
inline Clock::time_point deadline_after(std::chrono::milliseconds timeout) {
  return Clock::now() + bounded(timeout);
}

int64_t to_number(const std::string& text);

// Each word follows its length, in the host's byte order. Decoding throws on anything else.
std::string encode(const Words& words);
Words decode_words(std::string_view bytes);
std::string encode(const Request& request);
Request decode_request(std::string_view bytes);
// Takes the first word off `bytes`, if all of it is there.
std::optional<std::string_view> take_word(std::string_view& bytes);

}  // namespace c10d::detail
