// Trains a byte-level GPT on any file, with the batches or the layers shared among the ranks.
//
//   tarry launch -n 2 -- train_gpt book.txt 600
//   tarry launch -n 2 -- train_gpt book.txt 600 cuda
//   tarry launch -n 4 -- train_gpt book.txt 600 --parallel fsdp+tp --checkpoint run
//
// This is plain sequential code. It picks no bucket size, places no wait and marks no step, and one
// rank reads the loss when it likes: the compiler sees to the rest, and reports on it at the end.
#include <tarry/tarry.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpt.h"
#include "parallel_gpt.h"

namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;

constexpr gpt::Config kConfig;
constexpr int64_t kWindow = kConfig.context + 1;  // The inputs, and the byte after the last.
constexpr int64_t kBatch = 24;                    // Windows in a step, over all ranks.
constexpr int64_t kMostSteps = 1'000'000'000;
constexpr int64_t kWarmUpSteps = 3;  // The first plans also create the optimizer's state.
constexpr int64_t kStepsPerSave = 100;

struct Arguments {
  std::string text_file;
  int64_t steps = 0;
  std::string device = "cpu";
  std::string parallel = "ddp";
  std::string checkpoint;  // Empty for none.
  int64_t stop_after = kMostSteps;
};

int64_t parse_steps(const std::string& name, const std::string& text) {
  int64_t steps = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, steps).ptr != end || steps < 1 || steps > kMostSteps) {
    throw std::runtime_error(name + " must be a whole number from 1 to " +
                             std::to_string(kMostSteps) + ", not '" + text + "'");
  }
  return steps;
}

// Nothing if they do not have the form of the usage line.
std::optional<Arguments> parse_arguments(const std::vector<std::string>& words) {
  if (words.size() < 2) return std::nullopt;
  Arguments arguments;
  arguments.text_file = words[0];
  arguments.steps = parse_steps("STEPS", words[1]);
  size_t next = 2;
  if (next < words.size() && !words[next].starts_with("--")) arguments.device = words[next++];
  for (; next + 1 < words.size(); next += 2) {
    if (words[next] == "--parallel") {
      arguments.parallel = words[next + 1];
    } else if (words[next] == "--checkpoint") {
      arguments.checkpoint = words[next + 1];
    } else if (words[next] == "--stop-after") {
      arguments.stop_after = parse_steps("--stop-after", words[next + 1]);
    } else {
      break;
    }
  }
  if (arguments.stop_after < arguments.steps && arguments.checkpoint.empty()) {
    throw std::runtime_error("--stop-after needs --checkpoint, or the run could not go on");
  }
  return next == words.size() ? std::optional(arguments) : std::nullopt;
}

// Every byte is a token, so the file may be in any encoding.
std::string read_text(const std::string& path) {
  const std::string name = "'" + path + "'";
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw std::runtime_error("cannot read " + name + ": it is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + name + ": " + std::strerror(errno));

  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.empty()) throw std::runtime_error(name + " is empty");
  if (text.size() < kWindow) {
    throw std::runtime_error(name + " is too short: training needs " + std::to_string(kWindow) +
                             " bytes, and it has " + std::to_string(text.size()));
  }
  return text;
}

// [rows, bytes.size() / rows]
Tensor to_tokens(std::string_view bytes, int64_t rows) {
  std::vector<int64_t> tokens;
  for (const char byte : bytes) tokens.push_back(static_cast<unsigned char>(byte));
  return tarry::tensor(tokens).view({rows, -1});
}

// Every rank draws the same windows and keeps its own share, so the losses do not depend on the
// number of ranks as long as it divides kBatch.
class Batches {
 public:
  Batches(std::string_view text, const dist::ProcessGroup& group, int64_t steps_done)
      : text_(text), rank_(group.rank()), ranks_(group.size()) {
    random_.discard(steps_done * share() * ranks_);
  }

  int64_t share() const { return (kBatch + ranks_ - 1) / ranks_; }
  int64_t tokens_per_step() const { return share() * ranks_ * kConfig.context; }

  // [share(), kWindow]
  Tensor next() {
    std::string bytes;
    for (int64_t row = 0; row < share() * ranks_; ++row) {
      const size_t start = random_() % (text_.size() - kWindow + 1);
      if (row / share() == rank_) bytes += text_.substr(start, kWindow);
    }
    return to_tokens(bytes, share());
  }

 private:
  std::string_view text_;
  int64_t rank_, ranks_;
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

// A short climb, then a cosine down to a tenth of the peak.
double learning_rate(int64_t step, int64_t steps) {
  const double done = static_cast<double>(step) / steps;
  return 5e-3 * std::min(done / 0.05, 1.0) * (0.55 + 0.45 * std::cos(M_PI * done));
}

tarry::Stats settled_stats() {
  tarry::synchronize();
  return tarry::stats();
}

// Returns the steps that have been taken already.
int64_t resume(const std::string& folder, const gpt::Model& model,
               tarry::optim::Optimizer& optimizer) {
  if (folder.empty() || !dist::has_checkpoint(folder)) return 0;
  auto metadata = dist::load_checkpoint(folder, model->state_dict(), optimizer);
  return parse_steps("the checkpoint's step", metadata["step"]);
}

// Returns the totals as they stood after the warm-up, if the run went beyond that.
std::optional<tarry::Stats> train(const gpt::Parallel& parallel, const gpt::Model& model,
                                  std::string_view text, const Arguments& arguments, bool talks) {
  tarry::optim::AdamW optimizer(model->parameters());
  const int64_t done = resume(arguments.checkpoint, model, optimizer);
  if (talks && done > 0) std::printf("Resuming after step %" PRId64 "\n", done);
  const int64_t last = std::min(arguments.steps, arguments.stop_after);
  Batches batches(text, parallel.data_group(), done);
  Progress progress(done, last, batches.tokens_per_step());
  std::optional<tarry::Stats> warm;

  for (int64_t step = done + 1; step <= last; ++step) {
    const Tensor windows = batches.next();
    const Tensor loss = gpt::loss(parallel(windows.slice(1, 0, -1)), windows.slice(1, 1));
    const Tensor mean_loss = parallel.mean(loss);

    optimizer.zero_grad();
    loss.backward();
    for (auto& group : optimizer.param_groups()) {
      group.options().set_lr(learning_rate(step, arguments.steps));
    }
    optimizer.step();

    if (talks) progress.report(step, mean_loss);
    if (step == done + kWarmUpSteps && step < last) warm = settled_stats();
    if (!arguments.checkpoint.empty() && (step % kStepsPerSave == 0 || step == last)) {
      dist::save_checkpoint(arguments.checkpoint, model->state_dict(), optimizer,
                            {{"step", std::to_string(step)}});
    }
  }
  return warm;
}

// Continues `text`, and shows any byte that could upset a terminal as '?'.
std::string sample(const gpt::Model& model, std::string_view text, int length) {
  constexpr double kTemperature = 0.7;
  const tarry::NoGradGuard no_grad;
  std::string context(text.substr(0, kConfig.context)), written;
  for (int i = 0; i < length; ++i) {
    const Tensor logits = model(to_tokens(context, 1))[0][-1] / kTemperature;
    // With Gumbel noise added, the largest logit is a draw from their softmax.
    const Tensor noise = -(-tarry::rand_like(logits).log()).log();
    const auto byte = static_cast<char>((logits + noise).argmax().item<int64_t>());
    context = context.substr(1) + byte;
    written += (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t' ? byte : '?';
  }
  return written;
}

void print_stats(const tarry::Stats& total, const std::optional<tarry::Stats>& warm) {
  const auto row = [&](const char* label, int64_t tarry::Stats::*count) {
    std::printf("  %-22s %10" PRId64, label, total.*count);
    if (warm) std::printf(" %15" PRId64, total.*count - (*warm).*count);
    std::printf("\n");
  };
  std::printf("\nWhat the compiler did on rank 0 while training:\n  %33s%s\n", "in all",
              warm ? "   after warm-up" : "");
  row("ops recorded", &tarry::Stats::ops);
  row("kernels run", &tarry::Stats::kernels);
  row("collectives recorded", &tarry::Stats::collectives);
  row("launches", &tarry::Stats::launches);
  row("waits", &tarry::Stats::waits);
  row("plans compiled", &tarry::Stats::plans_compiled);
}

void run(const Arguments& arguments) {
  const std::string text = read_text(arguments.text_file);
  const tarry::Device device(arguments.device);
  tarry::set_default_device(device);
  const dist::ProcessGroup world = dist::init_process_group();
  const bool talks = world.rank() == 0;
  tarry::manual_seed(0);
  const gpt::Model model(kConfig);
  const gpt::Parallel parallel(model, arguments.parallel);

  if (talks) {
    int64_t parameters = 0;
    for (const Tensor& parameter : model->parameters()) parameters += parameter.numel();
    std::printf("Training %" PRId64 " parameters on %zu bytes of text with %d rank%s on %s (%s)\n",
                parameters, text.size(), world.size(), world.size() == 1 ? "" : "s",
                device.str().c_str(), arguments.parallel.c_str());
  }
  const std::optional<tarry::Stats> warm = train(parallel, model, text, arguments, talks);
  const tarry::Stats total = settled_stats();
  gpt::gather_to_first_rank(model);
  if (talks) {
    std::printf("\nA sample:\n\n%s\n", sample(model, text, 300).c_str());
    print_stats(total, warm);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Progress should show through a pipe too.
  if (const auto arguments = parse_arguments({argv + 1, argv + argc})) {
    run(*arguments);
    return 0;
  }
  std::fputs(
      "usage: train_gpt TEXT_FILE STEPS [DEVICE] [--parallel MODE] [--checkpoint DIR] "
      "[--stop-after N]\n",
      stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "train_gpt: %s\n", error.what());
  return 1;
}
