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
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gpt.h"
#include "parallel_gpt.h"
#include "read_file.h"
#include "training.h"

namespace {

namespace dist = tarry::distributed;
using tarry::Tensor;

constexpr gpt::Config kConfig;
constexpr int64_t kWindow = kConfig.context + 1;  // The inputs, and the byte after the last.
constexpr int64_t kBatch = 24;                    // Windows in a step, over all ranks.
constexpr int64_t kWarmUpSteps = 3;  // The first plans also create the optimizer's state.
constexpr int64_t kStepsPerSave = 100;

struct Arguments {
  std::string text_file;
  int64_t steps = 0;
  std::string device = "cpu";
  std::string parallel = "ddp";
  std::string checkpoint;  // Empty for none.
  int64_t stop_after = gpt::kLargestCount;
};

// Nothing if they do not have the form of the usage line.
std::optional<Arguments> parse_arguments(const std::vector<std::string>& words) {
  if (words.size() < 2) return std::nullopt;
  Arguments arguments;
  arguments.text_file = words[0];
  arguments.steps = gpt::parse_count("STEPS", words[1]);
  size_t next = 2;
  if (next < words.size() && !words[next].starts_with("--")) arguments.device = words[next++];
  for (; next + 1 < words.size(); next += 2) {
    if (words[next] == "--parallel") {
      arguments.parallel = words[next + 1];
    } else if (words[next] == "--checkpoint") {
      arguments.checkpoint = words[next + 1];
    } else if (words[next] == "--stop-after") {
      arguments.stop_after = gpt::parse_count("--stop-after", words[next + 1]);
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
  std::string text = gpt::read_file(path);
  if (text.empty()) throw std::runtime_error(name + " is empty");
  if (text.size() < kWindow) {
    throw std::runtime_error(name + " is too short: training needs " + std::to_string(kWindow) +
                             " bytes, and it has " + std::to_string(text.size()));
  }
  return text;
}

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
  return gpt::parse_count("the checkpoint's step", metadata["step"]);
}

// Returns the totals as they stood after the warm-up, if the run went beyond that.
std::optional<tarry::Stats> train(const gpt::Parallel& parallel, const gpt::Model& model,
                                  std::string_view text, const Arguments& arguments, bool talks) {
  tarry::optim::AdamW optimizer(model->parameters());
  const int64_t done = resume(arguments.checkpoint, model, optimizer);
  if (talks && done > 0) std::printf("Resuming after step %" PRId64 "\n", done);
  const int64_t last = std::min(arguments.steps, arguments.stop_after);
  const dist::ProcessGroup sharers = parallel.data_group();
  gpt::Batches<char> batches(text, {kBatch, kConfig.context}, sharers.rank(), sharers.size());
  batches.skip(done);
  gpt::Progress progress(done, last, batches.tokens_per_step());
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
    const Tensor logits = model(gpt::to_tensor<char>(context, 1))[0][-1];
    const auto byte = static_cast<char>(gpt::draw(logits, kTemperature));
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
    std::printf("Training %" PRId64 " parameters on %zu bytes of text with %d rank%s on %s (%s)\n",
                gpt::count_parameters(*model), text.size(), world.size(),
                world.size() == 1 ? "" : "s", device.str().c_str(), arguments.parallel.c_str());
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
