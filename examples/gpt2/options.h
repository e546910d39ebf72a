// The command line of finetune_gpt2.
//
//   const auto options = gpt2::parse_options({"gpt2", "book.txt", "100", "--parallel", "fsdp"});
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpt2 {

inline constexpr const char* kUsage =
    "usage: finetune_gpt2 MODEL_FOLDER TEXT_FILE STEPS [DEVICE] [--parallel MODE] [--batch N]\n"
    "         [--length N] [--learning-rate X] [--prompt TEXT] [--generate N] [--temperature X]\n"
    "         [--seed N] [--record FILE]\n";

// docs/gpt2.md says what each does.
struct Options {
  std::string folder;
  std::string text_file;
  int64_t steps = 0;
  std::string device = "cpu";
  std::string parallel = "ddp";
  int64_t batch = 4;
  int64_t length = 64;
  double learning_rate = 5e-5;
  std::string prompt;
  int64_t generate = 40;
  double temperature = 0.7;
  int64_t seed = 0;
  std::string record;  // Empty for none.
};

// Nothing if the words do not have the form of kUsage. Throws if a value is out of range.
std::optional<Options> parse_options(const std::vector<std::string>& words);

}  // namespace gpt2
