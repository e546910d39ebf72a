#include "load.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "files.h"

namespace gpt2 {
namespace {

using Json = nlohmann::json;
using Sizes = std::vector<int64_t>;
using tarry::serialize::StateDict;

// A setting that is absent has the default of Transformers, which is also that of Config.
class Settings {
 public:
  explicit Settings(std::string path) : path_(std::move(path)), values_(read_object(path_)) {}

  void read(const char* key, int64_t& size) const {
    const Json value = values_.value(key, Json(size));
    if (!value.is_number_integer() || value < 1 || value > INT32_MAX) {
      reject(key, "a whole number from 1 to " + std::to_string(INT32_MAX));
    }
    size = value.get<int64_t>();
  }

  void read(const char* key, double& number) const {
    const Json value = values_.value(key, Json(number));
    if (!value.is_number() || value <= 0) reject(key, "a positive number");
    number = value.get<double>();
  }

  void allow(const char* key, const std::vector<Json>& allowed) const {
    if (!values_.contains(key) || std::ranges::count(allowed, values_.at(key)) > 0) return;
    std::string choices;
    for (const Json& choice : allowed) choices += (choices.empty() ? "" : " or ") + choice.dump();
    reject(key, choices);
  }

 private:
  [[noreturn]] void reject(const std::string& key, const std::string& rule) const {
    refuse(path_, "sets " + key + " to " + values_.at(key).dump() + ", but it must be " + rule);
  }

  std::string path_;
  Json values_;
};

std::string to_text(const Sizes& sizes) { return Json(sizes).dump(); }

// Takes a file's tensors one by one, and gives them Model's names and layouts.
class Converter {
 public:
  Converter(std::string path, const Config& config) : path_(std::move(path)), config_(config) {
    constexpr std::string_view kPrefix = "transformer.";
    for (const auto& item : tarry::serialize::read_safetensors(path_)) {
      const std::string& name = item.key();
      // Older files have the causal mask as buffers.
      if (name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias")) continue;
      left_[name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0)] = *item;
    }
  }

  StateDict convert() && {
    state_.insert("tokens.weight", take("wte.weight", {config_.vocabulary, config_.width}));
    state_.insert("positions.weight", take("wpe.weight", {config_.context, config_.width}));
    for (int64_t i = 0; i < config_.blocks; ++i) {
      block("h." + std::to_string(i) + ".", "blocks." + std::to_string(i) + ".");
    }
    norm("ln_f", "norm");
    drop_tied_head();
    if (!left_.empty()) {
      refuse(path_, "has " + left_.begin()->first + ", for which config.json has no place");
    }
    return std::move(state_);
  }

 private:
  void block(const std::string& from, const std::string& to) {
    const int64_t width = config_.width;
    norm(from + "ln_1", to + "attention_norm");
    linear(from + "attn.c_attn", to + "qkv", width, 3 * width);
    group_by_head(state_[to + "qkv.weight"]);
    group_by_head(state_[to + "qkv.bias"]);
    linear(from + "attn.c_proj", to + "projection", width, width);
    norm(from + "ln_2", to + "mlp_norm");
    linear(from + "mlp.c_fc", to + "up", width, 4 * width);
    linear(from + "mlp.c_proj", to + "down", 4 * width, width);
  }

  void norm(const std::string& from, const std::string& to) {
    state_.insert(to + ".weight", take(from + ".weight", {config_.width}));
    state_.insert(to + ".bias", take(from + ".bias", {config_.width}));
  }

  // The file's layers are Conv1D, whose weight is the transpose of a Linear's.
  void linear(const std::string& from, const std::string& to, int64_t inputs, int64_t outputs) {
    state_.insert(to + ".weight", take(from + ".weight", {inputs, outputs}).t());
    state_.insert(to + ".bias", take(from + ".bias", {outputs}));
  }

  // The file has all queries, then all keys, then all values. A Block wants a head's three
  // together.
  void group_by_head(Tensor& outputs) const {
    outputs = outputs.unflatten(0, {3, config_.heads, -1}).transpose(0, 1).flatten(0, 2);
  }

  void drop_tied_head() {
    if (!left_.contains("lm_head.weight")) return;
    const Tensor& embedding = state_["tokens.weight"];
    if (!take("lm_head.weight", {config_.vocabulary, config_.width}).equal(embedding)) {
      refuse(path_, "has an lm_head.weight that is not wte.weight, but the two must be tied");
    }
  }

  Tensor take(const std::string& name, const Sizes& sizes) {
    const auto entry = left_.extract(name);
    if (entry.empty()) refuse(path_, "lacks " + name);
    const Tensor& tensor = entry.mapped();
    if (tensor.sizes().vec() != sizes) {
      refuse(path_, "has " + name + " of sizes " + to_text(tensor.sizes().vec()) +
                        ", but config.json implies " + to_text(sizes));
    }
    if (!tensor.is_floating_point()) refuse(path_, "has " + name + " as integers");
    return tensor;
  }

  std::string path_;
  Config config_;
  std::map<std::string, Tensor> left_;
  StateDict state_;
};

}  // namespace

Config read_config(const std::string& folder) {
  const std::string path = folder + "/config.json";
  const Settings settings(path);
  settings.allow("model_type", {"gpt2"});
  Config config;
  settings.read("vocab_size", config.vocabulary);
  settings.read("n_positions", config.context);
  settings.read("n_embd", config.width);
  settings.read("n_head", config.heads);
  settings.read("n_layer", config.blocks);
  settings.read("layer_norm_epsilon", config.epsilon);
  if (config.width % config.heads != 0) {
    refuse(path, "has " + std::to_string(config.heads) + " heads, which do not divide a width of " +
                     std::to_string(config.width));
  }
  settings.allow("activation_function", {"gelu_new", "gelu_pytorch_tanh"});
  settings.allow("n_inner", {nullptr, 4 * config.width});
  settings.allow("scale_attn_weights", {true});
  settings.allow("scale_attn_by_inverse_layer_idx", {false});
  settings.allow("add_cross_attention", {false});
  settings.allow("tie_word_embeddings", {true});
  return config;
}

Model load_model(const std::string& folder, const Config& config) {
  // First, so that a size in config.json is known to be real before anything of that size is made.
  const StateDict state = Converter(folder + "/model.safetensors", config).convert();
  Model model(config);
  model->load_state_dict(state);
  return model;
}

}  // namespace gpt2
