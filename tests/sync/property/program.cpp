#include "tests/sync/property/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string_view>

#include "tests/support/tensors.h"

namespace tarry::test {

std::vector<int> Dice::order(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), engine_);
  return numbers;
}

Program::Program(int seed, const std::vector<Group>& groups, bool sums_are_exact)
    : seed_(seed), sums_are_exact_(sums_are_exact), shared_({seed}), own_({seed, rank()}) {
  if (!shared_.one_in(4)) groups_.emplace_back();
  for (int i = shared_.below(4); i >= 0; --i) groups_.push_back(shared_.among(groups));
  manual_seed(own_.below(1 << 30));
  for (int i = 0; i < 6; ++i) pool_.push_back(randn({kSide, kSide}));
}

void Program::run() {
  const int training_step = shared_.below(40);
  for (int step = 0; step < 40; ++step) {
    shared_ = Dice({seed_, -1, step});
    const Group group = shared_.among(groups_);
    const int kind = shared_.below(20);
    if (step == training_step) {
      train(group);
    } else if (group.is_member()) {
      if (kind < 5) collective(group);
      if (kind >= 5 && kind < 10) collective_in_place(group);
      if (kind >= 10 && kind < 12 && group.size() > 1) transfer(group);
      if (kind == 12 && group.size() > 1) ring(group);
    }
    for (int i = own_.below(3); i > 0; --i) local_op();
    maybe_read(part_of(any(), own_), 12);
    if (own_.one_in(40)) flush();
  }

  for (const dist::Work& work : unwaited_) work.wait();
  for (const Tensor& tensor : pool_) read(tensor);
  for (const Tensor& tensor : results_) read(tensor);
  synchronize();  // So that a failure comes in the program that caused it.
}

// The dice that pick the shape may be the shared ones. The place is always this rank's choice.
Tensor Program::part_of(const Tensor& tensor, Dice& shape) {
  switch (shape.below(5)) {
    case 0: return tensor[own_.below(kSide)];
    case 1: return tensor.select(1, own_.below(kSide));
    case 2: return tensor.narrow(1, own_.below(kSide - 2), 3);
    case 3: return tensor.slice(1, own_.below(2), kSide, 2);
    default: return tensor;
  }
}

void Program::local_op() {
  const Tensor a = any();
  const Tensor b = any();
  const int64_t row = own_.below(kSide);
  const double number = own_.number();
  switch (own_.below(14)) {
    case 0: any() = a.t(); break;
    case 1: any() = a.clone(); break;
    case 2: any() = (a * number + b).tanh(); break;
    case 3: any() = a.mm(b).sin(); break;
    case 4: any() = where(a > b, a, b[row] - number); break;
    case 5: any() = a - b.mean(0); break;
    case 6: any() = a.to(kBFloat16).mul(number).to(kFloat32); break;
    case 7: any() = cat({a.narrow(0, 0, 2), b.narrow(0, 2, kSide - 2)}); break;
    case 8: any() = a.index_select(0, b.argmax(1)).softmax(1); break;
    case 9: part_of(a, own_).fill_(number); break;
    case 10: part_of(a, own_).mul_(number).add_(1); break;
    case 11: a.add_(b.clone()).cos_(); break;
    case 12: a[row].copy_(b.select(1, row).clone()); break;
    default: a.scatter_add_(1, b.argmin(1, true), rand({kSide, 1})); break;
  }
}

void Program::maybe_read(const Tensor& tensor, int one_in) {
  if (own_.one_in(one_in)) read(tensor);
}

// A double holds every value of these programs exactly, so the digest covers every bit.
void Program::read(const Tensor& tensor) const {
  const Values all = values(tensor);
  const std::string_view bytes(reinterpret_cast<const char*>(all.data()),
                               all.size() * sizeof(double));
  std::puts(fmt::format("read {} values from {} with digest {:x}", all.size(),
                        all.empty() ? 0 : all.front(), std::hash<std::string_view>()(bytes))
                .c_str());
}

}  // namespace tarry::test
