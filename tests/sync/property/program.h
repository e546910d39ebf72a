// One rank's part in a random program. Every program would also work if each call blocked.
#pragma once

#include <random>
#include <vector>

#include <tarry/tarry.h>

namespace tarry::test {

// A source of choices.
class Dice {
 public:
  explicit Dice(std::initializer_list<int> seeds) {
    std::seed_seq sequence(seeds);
    engine_.seed(sequence);
  }

  int below(int64_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int chances) { return below(chances) == 0; }
  // A multiple of a quarter from -1 to 1.
  double number() { return below(9) / 4.0 - 1; }
  // The numbers below `count`, in any order.
  std::vector<int> order(int count);

  template <typename T>
  T among(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

 private:
  std::mt19937 engine_;
};

// All ranks make the same collectives, which they draw from `shared_`. Each has its own dataflow,
// reads and flushes, from `own_`. A rank that sits a step out must still make its shared draws, so
// each step gets dice of its own.
class Program {
 public:
  // It communicates in a few of `groups`. If `sums_are_exact` is false, the order in which more
  // than two ranks' numbers are added depends on their place in a bucket, so it avoids such sums.
  Program(int seed, const std::vector<distributed::ProcessGroup>& groups, bool sums_are_exact);

  // Prints a line that starts with "read" for each value that this rank reads.
  void run();

 private:
  using Group = distributed::ProcessGroup;

  // Every tensor in the pool is a float32 square, and may be any kind of view.
  static constexpr int64_t kSide = 12;

  // program.cpp
  Tensor& any() { return pool_[own_.below(std::ssize(pool_))]; }
  Tensor part_of(const Tensor& tensor, Dice& shape);
  void local_op();
  void maybe_read(const Tensor& tensor, int one_in);
  void read(const Tensor& tensor) const;

  // collectives.cpp
  distributed::ReduceOp reduce_op(Group group);
  Tensor operand();
  void keep(const Tensor& result);
  void finish(const distributed::Work& work);
  void collective(Group group);
  void collective_in_place(Group group);
  void transfer(Group group);
  void send_to(int peer, const Tensor& tensor, Group group);
  void receive_from(int peer, const Tensor& like, Group group);
  void ring(Group group);

  // training.cpp
  void train(Group group);
  Tensor loss_of(const std::vector<Tensor>& weights);
  void reduce_gradients(const std::vector<Tensor>& weights, Group group);

  int seed_;
  bool sums_are_exact_;
  Dice shared_;
  Dice own_;
  std::vector<Group> groups_;
  std::vector<Tensor> pool_;
  std::vector<Tensor> results_;  // Of any shape, to be read at the end.
  std::vector<distributed::Work> unwaited_;
};

}  // namespace tarry::test
