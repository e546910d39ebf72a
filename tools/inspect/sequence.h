// The items that a rank's flushes give one after another, such as its collectives in one group.
//
// There may be billions, so the history's loops are never unrolled. Two sequences are compared by
// polynomial hashes, which a loop repeats by squaring.
#pragma once

#include <cstddef>
#include <optional>

#include "ir/dump/history.h"

namespace tarry::inspect {

class Sequence {
 public:
  using Tokens = std::vector<std::vector<uint64_t>>;  // By flush: one for each of its items.

  struct Range {
    int64_t begin = 0;
    int64_t end = 0;
  };
  struct Place {
    int32_t flush = 0;
    size_t item = 0;
    int64_t turn = 0;  // How many flushes came before.
  };

  // Items are numbered from `first`.
  Sequence(const ir::dump::History& history, Tokens tokens, int64_t first);

  int64_t end() const { return first_ + root_.once.length; }
  // Nothing where the dump does not have it, or has dropped the order.
  std::optional<Place> locate(int64_t number) const;
  // The first and the last turn of every loop: all that is not a repeat of what came before.
  std::vector<Range> novelties() const;

  // Among the numbers that both can locate.
  friend std::optional<int64_t> first_difference(const Sequence& a, const Sequence& b);

 private:
  struct Hash {
    uint64_t value = 0;
    uint64_t scale = 1;
    int64_t length = 0;

    Hash then(const Hash& next) const;
    Hash times(int64_t count) const;
  };
  struct Part {
    int32_t flush = -1;
    int64_t count = 1;
    Hash once = {};
    int64_t turns = 1;  // In one repeat.
    Hash before = {};   // Within one repeat of its parent.
    int64_t turns_before = 0;
    std::vector<Part> parts = {};

    const Part& part_at(int64_t offset) const;
  };

  Part build(int32_t flush, int64_t count, const ir::dump::History& body) const;
  Hash hash_of_tokens(int32_t flush, size_t count) const;
  Hash prefix(const Part& part, int64_t length) const;
  uint64_t hash_of(Range range) const;
  static void add_novelties(const Part& part, int64_t start, std::vector<Range>& ranges);

  Tokens tokens_;
  std::vector<Hash> wholes_;  // By flush.
  int64_t first_;
  Part root_;
  std::vector<Range> known_;
};

}  // namespace tarry::inspect
