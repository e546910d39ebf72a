// Keeps the most recently used plans, within bounds on their number and on their total size.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "ir/hash.h"

namespace tarry::ir {

struct CacheLimits {
  size_t plans = 1024;
  size_t nodes = 250'000;
};

// `Compiled` is a plan together with whatever a back end prepares from it.
template <typename Compiled>
class PlanCache {
 public:
  explicit PlanCache(CacheLimits limits = {}) : limits_(limits) {}

  // `compile(key)` is called on a miss. An evicted plan lives on while somebody holds it.
  template <typename Compile>
  std::shared_ptr<const Compiled> find_or_compile(const Graph& graph, Compile compile) {
    const Digest key = digest_of(graph);
    if (const auto found = index_.find(key); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
    } else {
      entries_.push_front({key, graph.nodes.size(), compile(key)});
      index_.emplace(key, entries_.begin());
      nodes_ += graph.nodes.size();
      evict();
    }
    return entries_.front().compiled;
  }

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Digest key;
    size_t nodes;
    std::shared_ptr<const Compiled> compiled;
  };

  void evict() {
    while (size() > 1 && (size() > limits_.plans || nodes_ > limits_.nodes)) {
      nodes_ -= entries_.back().nodes;
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

  CacheLimits limits_;
  size_t nodes_ = 0;
  std::list<Entry> entries_;  // The most recently used first.
  std::map<Digest, typename std::list<Entry>::iterator> index_;
};

}  // namespace tarry::ir
