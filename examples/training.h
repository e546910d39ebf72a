// What the programs that train a language model share.
//
//   gpt::Batches<char> batches(text, {.rows = 24, .length = 64}, group.rank(), group.size());
//   const tarry::Tensor windows = batches.next();
#pragma once

#include <tarry/tarry.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

namespace gpt {

using tarry::Tensor;

constexpr int64_t kLargestCount = 1'000'000'000;

inline int64_t parse_count(const std::string& name, const std::string& text, int64_t least = 1) {
  int64_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end || count < least || count > kLargestCount) {
    throw std::runtime_error(name + " must be a whole number from " + std::to_string(least) +
                             " to " + std::to_string(kLargestCount) + ", not '" + text + "'");
  }
  return count;
}

inline int64_t count_parameters(const tarry::nn::Module& model) {
  int64_t count = 0;
  for (const Tensor& parameter : model.parameters()) count += parameter.numel();
  return count;
}

// [rows, tokens.size() / rows]. A char stands for its byte, from 0 to 255.
template <typename Token>
Tensor to_tensor(std::span<const Token> tokens, int64_t rows) {
  std::vector<int64_t> wide;
  wide.reserve(tokens.size());
  for (const Token token : tokens) wide.push_back(static_cast<std::make_unsigned_t<Token>>(token));
  return tarry::tensor(wide).view({rows, -1});
}

struct BatchShape {
  int64_t rows;    // Over all ranks.
  int64_t length;  // Of a row's inputs. Its window also has the token after the last.
};

// Every rank draws the same windows and keeps its own share, so the losses do not depend on the
// number of ranks as long as it divides the rows.
template <typename Token>
class Batches {
 public:
  Batches(std::span<const Token> text, BatchShape shape, int64_t rank, int64_t ranks)
      : text_(text),
        share_((shape.rows + ranks - 1) / ranks),
        length_(shape.length),
        rank_(rank),
        ranks_(ranks) {}

  int64_t tokens_per_step() const { return share_ * ranks_ * length_; }
  void skip(int64_t steps) { random_.discard(steps * share_ * ranks_); }

  // [this rank's rows, length + 1]
  Tensor next() {
    std::vector<Token> windows;
    for (int64_t row = 0; row < share_ * ranks_; ++row) {
      const auto window = text_.subspan(random_() % (text_.size() - length_), length_ + 1);
      if (row / share_ == rank_) windows.insert(windows.end(), window.begin(), window.end());
    }
    return to_tensor<Token>(windows, share_);
  }

 private:
  std::span<const Token> text_;
  int64_t share_, length_, rank_, ranks_;
  std::mt19937_64 random_;
};

// Prints twenty or so lines in a run.
class Progress {
 public:
  Progress(int64_t done, int64_t steps, int64_t tokens_per_step)
      : steps_(steps), tokens_per_step_(tokens_per_step), last_step_(done) {}

  void report(int64_t step, const Tensor& loss) {
    if (step != 1 && step != steps_ && step % std::max<int64_t>(steps_ / 20, 1) != 0) return;
    const auto value = loss.item<double>();  // Waits for the step, so it comes before the clock.
    const auto now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - last_time_).count();
    std::printf("step %5" PRId64 " of %" PRId64 "   loss %.4f   %7.0f tokens/s\n", step, steps_,
                value, (step - last_step_) * tokens_per_step_ / seconds);
    last_step_ = step;
    last_time_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  int64_t steps_, tokens_per_step_, last_step_;
  Clock::time_point last_time_ = Clock::now();
};

// Picks a token by its logit. At a temperature of zero, that is the likeliest.
inline int64_t draw(const Tensor& logits, double temperature) {
  if (temperature == 0) return logits.argmax().item<int64_t>();
  // With Gumbel noise added, the largest logit is a draw from their softmax. The noise is scaled
  // and not the logits, which a small temperature would make overflow.
  const Tensor noise = -(-tarry::rand_like(logits).log()).log();
  return (logits + noise * temperature).argmax().item<int64_t>();
}

}  // namespace gpt
