// Fine-tunes the published GPT-2 on a text file, and then has it write (docs/gpt2.md).
//
//   finetune_gpt2 gpt2 book.txt 100 --prompt 'Once upon a time'
//   tarry launch -n 4 -- finetune_gpt2 gpt2 book.txt 100 cuda --parallel fsdp+tp
#include <tarry/tarry.h>

#include <algorithm>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpt2/files.h"
#include "gpt2/load.h"
#include "gpt2/options.h"
#include "gpt2/tokenizer.h"
#include "gpt2/unicode.h"
#include "parallel_gpt.h"
#include "training.h"

namespace {

namespace dist = tarry::distributed;
using gpt2::Options;
using gpt2::Tokens;
using std::to_string;
using tarry::Tensor;

// What --record keeps of the training.
struct History {
  Tensor first_logits;  // Of this rank's rows, before any update.
  std::vector<Tensor> losses;
};

void check_fit(const Options& options, const gpt2::Config& config,
               const gpt2::Tokenizer& tokenizer) {
  if (tokenizer.size() > config.vocabulary) {
    gpt2::refuse(options.folder, "has " + to_string(tokenizer.size()) +
                                     " tokens in vocab.json, but a vocab_size of " +
                                     to_string(config.vocabulary));
  }
  if (options.length > config.context) {
    throw std::runtime_error("--length is " + to_string(options.length) +
                             ", but the model's context is " + to_string(config.context));
  }
}

Tokens encode_text(const Options& options, const gpt2::Tokenizer& tokenizer) {
  Tokens text = tokenizer.encode(gpt2::read_text(options.text_file));
  if (std::ssize(text) <= options.length) {
    gpt2::refuse(options.text_file, "is too short: a --length of " + to_string(options.length) +
                                        " needs " + to_string(options.length + 1) +
                                        " tokens, and it has " + to_string(text.size()));
  }
  return text;
}

// With no prompt, the model starts a new document.
Tokens encode_prompt(const std::string& text, const gpt2::Tokenizer& tokenizer, int64_t context) {
  if (gpt2::find_invalid_utf8(text)) throw std::runtime_error("--prompt is not UTF-8");
  if (text.empty()) {
    if (const auto start = tokenizer.end_of_text()) return {*start};
    throw std::runtime_error(
        "--prompt is needed, since vocab.json has no <|endoftext|> to start from");
  }
  Tokens prompt = tokenizer.encode(text);
  if (std::ssize(prompt) > context) {
    throw std::runtime_error("--prompt has " + to_string(prompt.size()) +
                             " tokens, but the model's context is " + to_string(context));
  }
  return prompt;
}

gpt::Batches<int64_t> make_batches(const Tokens& text, const Options& options, int rank,
                                   int ranks) {
  if (options.batch % ranks != 0) {
    throw std::runtime_error("--batch must be a multiple of the " + to_string(ranks) +
                             " ranks that share it, not " + to_string(options.batch));
  }
  return {text, {options.batch, options.length}, rank, ranks};
}

History train(const gpt::Parallel& parallel, const gpt2::Model& model, const Tokens& text,
              const Options& options, bool talks) {
  tarry::optim::AdamW optimizer(model->parameters(), options.learning_rate);
  const dist::ProcessGroup sharers = parallel.data_group();
  auto batches = make_batches(text, options, sharers.rank(), sharers.size());
  gpt::Progress progress(0, options.steps, batches.tokens_per_step());
  History history;

  const auto loss_of = [&](const Tensor& windows) {
    const Tensor logits = parallel(windows.slice(1, 0, -1));
    if (!options.record.empty() && history.losses.empty()) {
      history.first_logits =
          dist::is_distributed(logits) ? dist::full_tensor(logits.detach()) : logits.detach();
    }
    return gpt::loss(logits, windows.slice(1, 1));
  };
  for (int64_t step = 1; step <= options.steps; ++step) {
    const Tensor loss = loss_of(batches.next());
    const Tensor mean_loss = parallel.mean(loss);
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();

    if (talks) progress.report(step, mean_loss);
    if (!options.record.empty()) history.losses.push_back(mean_loss);
  }
  optimizer.zero_grad();
  return history;
}

// Returns the tokens that follow the prompt, up to and with any end of text.
Tokens generate(const gpt2::Model& model, int64_t context, const gpt2::Tokenizer& tokenizer,
                const Tokens& prompt, const Options& options) {
  const tarry::NoGradGuard no_grad;
  tarry::manual_seed(options.seed);
  Tokens tokens = prompt;
  for (int64_t i = 0; i < options.generate; ++i) {
    const auto recent = std::span(tokens).last(std::min<int64_t>(context, std::ssize(tokens)));
    const Tensor logits = model->next_logits(gpt::to_tensor<int64_t>(recent, 1))[0];
    // Some models pad their vocabulary with entries that have no text.
    tokens.push_back(gpt::draw(logits.slice(0, 0, tokenizer.size()), options.temperature));
    if (tokens.back() == tokenizer.end_of_text()) break;
  }
  return {tokens.begin() + std::ssize(prompt), tokens.end()};
}

// All that another implementation needs to repeat the run and compare.
void write_record(const Options& options, const Tokens& text, const History& history,
                  const Tokens& written) {
  tarry::serialize::StateDict record = {{"text", tarry::tensor(text)},
                                        {"written", tarry::tensor(written)}};
  if (options.steps > 0) {
    auto batches = make_batches(text, options, /*rank=*/0, /*ranks=*/1);
    std::vector<Tensor> windows(options.steps);
    for (Tensor& batch : windows) batch = batches.next();
    record.insert("windows", tarry::stack(windows));
    record.insert("logits", history.first_logits);
    record.insert("losses", tarry::stack(history.losses));
  }
  tarry::serialize::write_safetensors(record, options.record);
}

void run(const Options& options) {
  if (!std::filesystem::is_directory(options.folder)) {
    gpt2::refuse(options.folder, "is not a folder; docs/gpt2.md says how to get the model");
  }
  const gpt2::Config config = gpt2::read_config(options.folder);
  const gpt2::Tokenizer tokenizer(options.folder);
  check_fit(options, config, tokenizer);
  const Tokens text = encode_text(options, tokenizer);
  const Tokens prompt = encode_prompt(options.prompt, tokenizer, config.context);

  const tarry::Device device(options.device);
  tarry::set_default_device(device);
  const dist::ProcessGroup world = dist::init_process_group();
  const bool talks = world.rank() == 0;
  const gpt2::Model model = gpt2::load_model(options.folder, config);
  const gpt::Parallel parallel(model, options.parallel);
  if (talks) {
    std::printf("Fine-tuning %" PRId64 " parameters on %zu tokens with %d rank%s on %s (%s)\n",
                gpt::count_parameters(*model), text.size(), world.size(),
                world.size() == 1 ? "" : "s", device.str().c_str(), options.parallel.c_str());
  }
  const History history = train(parallel, model, text, options, talks);
  gpt::gather_to_first_rank(model);
  if (!talks) return;

  const Tokens written = generate(model, config.context, tokenizer, prompt, options);
  std::printf("\n%s\n", gpt2::printable(options.prompt + tokenizer.decode(written)).c_str());
  if (!options.record.empty()) write_record(options, text, history, written);
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Progress should show through a pipe too.
  if (const auto options = gpt2::parse_options({argv + 1, argv + argc})) {
    run(*options);
    return 0;
  }
  std::fputs(gpt2::kUsage, stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "finetune_gpt2: %s\n", error.what());
  return 1;
}
