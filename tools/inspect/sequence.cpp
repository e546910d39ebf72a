#include "tools/inspect/sequence.h"

#include <algorithm>

namespace tarry::inspect {
namespace {

constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;
constexpr uint64_t kBase = 0x1e3779b97f4a7c15;

uint64_t multiply(uint64_t a, uint64_t b) { return static_cast<__uint128_t>(a) * b % kPrime; }

}  // namespace

Sequence::Hash Sequence::Hash::then(const Hash& next) const {
  return {(multiply(value, next.scale) + next.value) % kPrime, multiply(scale, next.scale),
          length + next.length};
}

Sequence::Hash Sequence::Hash::times(int64_t count) const {
  if (count == 0) return {};
  const Hash half = times(count / 2);
  return count % 2 == 0 ? half.then(half) : half.then(half).then(*this);
}

const Sequence::Part& Sequence::Part::part_at(int64_t offset) const {
  const auto start = [](const Part& part) { return part.before.length; };
  return *(std::ranges::upper_bound(parts, offset, {}, start) - 1);
}

Sequence::Sequence(const ir::dump::History& history, Tokens tokens, int64_t first)
    : tokens_(std::move(tokens)), first_(first) {
  for (int32_t flush = 0; flush < std::ssize(tokens_); ++flush) {
    wholes_.push_back(hash_of_tokens(flush, tokens_[flush].size()));
  }
  root_ = build(-1, 1, history);
  known_ = {{first_, end()}};
  for (size_t i = 0; i < history.size(); ++i) {
    if (!history[i].is_unordered) continue;
    const Part& gap = root_.parts[i];
    known_.back().end = first_ + gap.before.length;
    known_.push_back({known_.back().end + gap.once.length * gap.count, end()});
  }
}

Sequence::Part Sequence::build(int32_t flush, int64_t count, const ir::dump::History& body) const {
  if (flush >= 0) return {flush, count, wholes_[flush]};
  Part loop{.count = count, .turns = 0};
  for (const ir::dump::Stretch& stretch : body) {
    Part& part = loop.parts.emplace_back(build(stretch.flush, stretch.count, stretch.body));
    part.before = loop.once;
    part.turns_before = loop.turns;
    loop.once = loop.once.then(part.once.times(part.count));
    loop.turns += part.turns * part.count;
  }
  return loop;
}

Sequence::Hash Sequence::hash_of_tokens(int32_t flush, size_t count) const {
  Hash hash;
  for (size_t i = 0; i < count; ++i) hash = hash.then({tokens_[flush][i] % kPrime, kBase, 1});
  return hash;
}

Sequence::Hash Sequence::prefix(const Part& part, int64_t length) const {
  if (length == 0) return {};
  const Hash whole = part.once.times(length / part.once.length);
  const int64_t rest = length % part.once.length;
  if (rest == 0) return whole;
  if (part.flush >= 0) return whole.then(hash_of_tokens(part.flush, rest));
  const Part& inner = part.part_at(rest);
  return whole.then(inner.before).then(prefix(inner, rest - inner.before.length));
}

uint64_t Sequence::hash_of(Range range) const {
  const uint64_t scale = Hash{0, kBase, 1}.times(range.end - range.begin).scale;
  const uint64_t earlier = multiply(prefix(root_, range.begin - first_).value, scale);
  return (prefix(root_, range.end - first_).value + kPrime - earlier) % kPrime;
}

std::optional<Sequence::Place> Sequence::locate(int64_t number) const {
  const auto has_it = [&](Range range) { return number >= range.begin && number < range.end; };
  if (std::ranges::none_of(known_, has_it)) return std::nullopt;
  int64_t offset = number - first_;
  int64_t turn = 0;
  for (const Part* part = &root_;;) {
    turn += offset / part->once.length * part->turns;
    offset %= part->once.length;
    if (part->flush >= 0) return Place{part->flush, static_cast<size_t>(offset), turn};
    part = &part->part_at(offset);
    offset -= part->before.length;
    turn += part->turns_before;
  }
}

void Sequence::add_novelties(const Part& part, int64_t start, std::vector<Range>& ranges) {
  if (part.once.length == 0) return;
  for (int64_t repeat = 0; repeat < part.count; repeat = std::max(repeat + 1, part.count - 1)) {
    const int64_t begin = start + repeat * part.once.length;
    if (part.flush >= 0) ranges.push_back({begin, begin + part.once.length});
    for (const Part& inner : part.parts) add_novelties(inner, begin + inner.before.length, ranges);
  }
}

std::vector<Sequence::Range> Sequence::novelties() const {
  std::vector<Range> ranges;
  add_novelties(root_, first_, ranges);
  return ranges;
}

std::optional<int64_t> first_difference(const Sequence& a, const Sequence& b) {
  for (const Sequence::Range& in_a : a.known_) {
    for (const Sequence::Range& in_b : b.known_) {
      const int64_t begin = std::max(in_a.begin, in_b.begin);
      const auto agree_until = [&](int64_t end) {
        return a.hash_of({begin, end}) == b.hash_of({begin, end});
      };
      int64_t alike = begin;
      int64_t unlike = std::min(in_a.end, in_b.end);
      if (unlike <= begin || agree_until(unlike)) continue;
      while (unlike - alike > 1) {
        const int64_t middle = alike + (unlike - alike) / 2;
        (agree_until(middle) ? alike : unlike) = middle;
      }
      return alike;
    }
  }
  return std::nullopt;
}

}  // namespace tarry::inspect
