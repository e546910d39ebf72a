// A GPT-2 folder of a few kilobytes, laid out as Transformers does it, and the same on any machine.
//
//   tiny::write_folder(folder);
#pragma once

#include <tarry/tarry.h>
#include <nlohmann/json.hpp>

#include <cstdint>
#include <fstream>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace tarry::test::tiny {

constexpr int64_t kVocabulary = 272;  // A few more than the tokenizer has.
constexpr int64_t kContext = 16, kWidth = 16, kBlocks = 2;

inline void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// The epsilon is large enough for the logits to show whether it was read.
inline nlohmann::json config() {
  return {{"model_type", "gpt2"},
          {"vocab_size", kVocabulary},
          {"n_positions", kContext},
          {"n_embd", kWidth},
          {"n_head", 4},
          {"n_layer", kBlocks},
          {"layer_norm_epsilon", 1e-2}};
}

// Their results are the tokens from 256 on, and "<|endoftext|>" follows. Ġ is a space, and Ã© is é.
inline std::vector<std::pair<std::string, std::string>> merges() {
  return {{"h", "e"},   {"Ġ", "t"}, {"Ġt", "he"}, {"t", "h"}, {"a", "a"},
          {"aa", "aa"}, {"Ã", "©"}, {"'", "s"},   {"Ġ", "Ġ"}, {"e", "1"}};
}

inline std::string merges_file(const std::string& line_end = "\n") {
  std::string lines = "#version: 0.2" + line_end;
  for (const auto& [left, right] : merges())
    lines.append(left).append(" ").append(right) += line_end;
  return lines;
}

// A byte's token has the byte's value.
inline nlohmann::json vocabulary() {
  const auto character = [](int code) {
    constexpr const char* kDigits = "0123456789abcdef";
    const std::string hex = {kDigits[code / 256], kDigits[code / 16 % 16], kDigits[code % 16]};
    return nlohmann::json::parse("\"\\u0" + hex + '"').get<std::string>();
  };
  nlohmann::json ids;
  int id = 0;
  for (; id <= 32; ++id) ids[character(256 + id)] = id;
  for (; id <= 126; ++id) ids[character(id)] = id;
  for (; id <= 160; ++id) ids[character(162 + id)] = id;
  for (; id <= 255; ++id) ids[character(id == 173 ? 323 : id)] = id;
  for (const auto& [left, right] : merges()) ids[left + right] = id++;
  ids["<|endoftext|>"] = id;
  return ids;
}

inline serialize::StateDict weights(const std::string& prefix = "") {
  serialize::StateDict state;
  std::mt19937 random;  // The standard fixes its numbers, but not those of a distribution.
  const auto add = [&](const std::string& name, const std::vector<int64_t>& sizes, float mean = 0) {
    std::vector<float> values(sizes.size() == 1 ? sizes[0] : sizes[0] * sizes[1]);
    for (float& value : values) value = mean + static_cast<float>(random() % 1024) / 1024 - 0.5F;
    state.insert(prefix + name, tensor(values).view(sizes));
  };
  const auto norm = [&](const std::string& name) {
    add(name + ".weight", {kWidth}, 1);
    add(name + ".bias", {kWidth});
  };
  const auto conv1d = [&](const std::string& name, int64_t inputs, int64_t outputs) {
    add(name + ".weight", {inputs, outputs});
    add(name + ".bias", {outputs});
  };

  add("wte.weight", {kVocabulary, kWidth});
  add("wpe.weight", {kContext, kWidth});
  for (int i = 0; i < kBlocks; ++i) {
    const std::string block = "h." + std::to_string(i);
    norm(block + ".ln_1");
    state.insert(prefix + block + ".attn.bias", ones({1, 1, kContext, kContext}).tril());
    conv1d(block + ".attn.c_attn", kWidth, 3 * kWidth);
    conv1d(block + ".attn.c_proj", kWidth, kWidth);
    norm(block + ".ln_2");
    conv1d(block + ".mlp.c_fc", kWidth, 4 * kWidth);
    conv1d(block + ".mlp.c_proj", 4 * kWidth, kWidth);
  }
  norm("ln_f");
  return state;
}

inline void write_folder(const std::string& folder) {
  write_file(folder + "/config.json", config().dump());
  write_file(folder + "/vocab.json", vocabulary().dump());
  write_file(folder + "/merges.txt", merges_file());
  serialize::write_safetensors(weights(), folder + "/model.safetensors", {{"format", "pt"}});
}

}  // namespace tarry::test::tiny
