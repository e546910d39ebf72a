// What the GPT-2 example makes of a model's folder: tokens, logits and errors.
#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "examples/gpt2/files.h"
#include "examples/gpt2/load.h"
#include "examples/gpt2/tokenizer.h"
#include "examples/gpt2/unicode.h"
#include "tests/examples/gpt2/tiny.h"
#include "tests/support/scratch.h"

namespace tarry::test {
namespace {

using gpt2::Tokens;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  gpt2::for_each_word(text, [&](std::string_view word) { found.emplace_back(word); });
  return found;
}

TEST(Gpt2Words, AreRunsOfOneKindAfterAtMostOneSpace) {
  EXPECT_THAT(words(""), ElementsAre());
  EXPECT_THAT(words("It's 10am?! I'LL"),
              ElementsAre("It", "'s", " 10", "am", "?!", " I", "'", "LL"));
  EXPECT_THAT(words("a   b\n\nc  "), ElementsAre("a", "  ", " b", "\n", "\n", "c", "  "));
}

TEST(Gpt2Words, FollowUnicodesCategories) {
  EXPECT_THAT(words("naïve中文٣²。😀"), ElementsAre("naïve中文", "٣²", "。😀"));
  EXPECT_THAT(words("e\u0301!"), ElementsAre("e", "\u0301!"));
  EXPECT_THAT(words("!\u00a0!\u0085!\u180e!"),
              ElementsAre("!", "\u00a0", "!", "\u0085", "!\u180e!"));
  EXPECT_THROW(words("caf\xE9"), std::runtime_error);
}

TEST(Gpt2Printable, ReplacesBrokenCharactersAndControls) {
  EXPECT_EQ(gpt2::printable("é\t\n中"), "é\t\n中");
  EXPECT_EQ(gpt2::printable("\x1B[2J\xFF!\xC3"), "\uFFFD[2J\uFFFD!\uFFFD");
}

class Gpt2Folder : public testing::Test {
 protected:
  Gpt2Folder() { tiny::write_folder(folder_); }

  void write(const std::string& name, const std::string& bytes) const {
    tiny::write_file(scratch_ / name, bytes);
  }
  void write(const serialize::StateDict& weights) const {
    serialize::write_safetensors(weights, scratch_ / "model.safetensors");
  }
  Tokens encode(std::string_view text) const { return gpt2::Tokenizer(folder_).encode(text); }
  gpt2::Model load() const { return gpt2::load_model(folder_, gpt2::read_config(folder_)); }
  Tensor logits() const { return load()(tensor({{258, 0, 97, 271, 97, 33}}))[0]; }

  std::string error() const try {
    encode("");
    load();
    return "no error";
  } catch (const std::exception& thrown) {
    return thrown.what();
  }
  std::string error_with(const std::string& name, const std::string& bytes) const {
    write(name, bytes);
    return error();
  }
  std::string error_with_setting(const std::string& key, const json& value) const {
    json config = tiny::config();
    config[key] = value;
    return error_with("config.json", config.dump());
  }

  Scratch scratch_;
  std::string folder_ = scratch_ / ".";
};

TEST_F(Gpt2Folder, MergesGoByRankAndThenFromTheLeft) {
  EXPECT_EQ(encode("the the"), (Tokens{'t', 256, 258}));
  EXPECT_EQ(encode("that"), (Tokens{259, 'a', 't'}));
  EXPECT_EQ(encode("aaaaaaa"), (Tokens{261, 260, 'a'}));
  EXPECT_EQ(encode("é's"), (Tokens{262, 263}));
}

TEST_F(Gpt2Folder, MergesStayWithinAWord) {
  EXPECT_EQ(encode("e1"), (Tokens{'e', '1'}));
  EXPECT_EQ(encode("    b"), (Tokens{264, ' ', ' ', 'b'}));
}

TEST_F(Gpt2Folder, EndOfTextIsOneToken) {
  EXPECT_EQ(encode("a<|endoftext|><|endoftext|><|"), (Tokens{'a', 266, 266, '<', '|'}));
}

TEST_F(Gpt2Folder, EachByteHasItsToken) {
  const gpt2::Tokenizer tokenizer(folder_);
  for (int byte = 0; byte < 256; ++byte) {
    EXPECT_EQ(tokenizer.decode(Tokens{byte}), std::string(1, static_cast<char>(byte)));
  }
  const std::string text = std::string(1, '\0') + " the\r\n\u00ad é😀<|endoftext|>\x7F";
  EXPECT_EQ(tokenizer.decode(tokenizer.encode(text)), text);
}

TEST_F(Gpt2Folder, FilesFromWindowsReadTheSame) {
  const std::string mark = "\xEF\xBB\xBF";
  write("merges.txt", mark + tiny::merges_file("\r\n"));
  write("vocab.json", mark + tiny::vocabulary().dump());
  EXPECT_EQ(encode(" the"), Tokens{258});
  write("text", mark + "a\r\nb\rc");
  EXPECT_EQ(gpt2::read_text(scratch_ / "text"), "a\nb\rc");
}

TEST_F(Gpt2Folder, LogitsAreThoseOfTransformers) {
  // From record_logits.py, with Transformers 5.17.0.
  const Tensor expected = tensor({{-2.101769, -0.522543, 2.100304, 0.358635, -0.642775},
                                  {-1.103567, -0.600870, -0.122156, 0.921025, 0.264745},
                                  {-0.853715, -1.350513, 1.118844, -0.862974, -2.786426},
                                  {-1.366658, 0.092464, -0.561199, -0.124396, 0.325517},
                                  {-2.201602, -0.632482, 1.907416, -0.398368, 0.130171},
                                  {-2.914482, -0.386610, 1.453804, -0.636027, -0.370631}});
  const Tensor sampled = logits().slice(1, 0, tiny::kVocabulary, 60);
  EXPECT_LT((sampled - expected).abs().max().item<double>(), 2e-5);
}

TEST_F(Gpt2Folder, APrefixAndACopyOfTheTiedHeadChangeNothing) {
  const Tensor expected = logits();
  serialize::StateDict weights = tiny::weights("transformer.");
  weights.insert("lm_head.weight", weights["transformer.wte.weight"].clone());
  write(weights);
  EXPECT_TRUE(logits().equal(expected));
}

TEST_F(Gpt2Folder, AMissingFileIsNamed) {
  for (const char* name : {"model.safetensors", "config.json", "merges.txt", "vocab.json"}) {
    std::filesystem::remove(scratch_ / name);
    EXPECT_THAT(error(), testing::AllOf(HasSubstr(name), HasSubstr("No such file")));
  }
}

TEST_F(Gpt2Folder, ABadConfigIsRefused) {
  EXPECT_THAT(error_with("config.json", "{"), HasSubstr("config.json' is not JSON: parse error"));
  EXPECT_THAT(error_with("config.json", "[]"), HasSubstr("is not a JSON object"));
  EXPECT_THAT(error_with_setting("model_type", "llama"),
              HasSubstr(R"(sets model_type to "llama", but it must be "gpt2")"));
  EXPECT_THAT(error_with_setting("n_head", 3),
              HasSubstr("3 heads, which do not divide a width of 16"));
  const json unsupported = {{"n_head", 0},
                            {"n_layer", -1},
                            {"n_embd", "16"},
                            {"vocab_size", 1.5},
                            {"layer_norm_epsilon", 0},
                            {"activation_function", "relu"},
                            {"n_inner", 32},
                            {"scale_attn_weights", false},
                            {"scale_attn_by_inverse_layer_idx", true},
                            {"add_cross_attention", true},
                            {"tie_word_embeddings", false}};
  for (const auto& item : unsupported.items()) {
    EXPECT_THAT(error_with_setting(item.key(), item.value()), HasSubstr("sets " + item.key()));
  }
  EXPECT_EQ(error_with_setting("n_inner", nullptr), "no error");
  EXPECT_EQ(error_with_setting("n_inner", 64), "no error");
}

TEST_F(Gpt2Folder, WeightsMustFitTheConfig) {
  EXPECT_THAT(error_with_setting("n_layer", 1'000'000'000), HasSubstr("lacks h.2.ln_1.weight"));
  EXPECT_THAT(error_with_setting("n_layer", 1), HasSubstr("has h.1.attn.c_attn.bias, for which"));
  EXPECT_THAT(error_with_setting("n_positions", 8),
              HasSubstr("wpe.weight of sizes [16,16], but config.json implies [8,16]"));
}

TEST_F(Gpt2Folder, BadWeightsAreRefused) {
  serialize::StateDict weights = tiny::weights();
  weights.insert("lm_head.weight", weights["wte.weight"] + 1);
  write(weights);
  EXPECT_THAT(error(), HasSubstr("the two must be tied"));
  weights["wpe.weight"] = weights["wpe.weight"].to(kInt64);
  write(weights);
  EXPECT_THAT(error(), HasSubstr("has wpe.weight as integers"));
  EXPECT_THAT(error_with("model.safetensors", "version 1 of a pointer"),
              HasSubstr("model.safetensors"));
}

TEST_F(Gpt2Folder, ABadVocabularyIsRefused) {
  json ids = tiny::vocabulary();
  for (const json& id : {json(0), json(-1), json(267), json("7")}) {
    ids["th"] = id;
    EXPECT_THAT(error_with("vocab.json", ids.dump()), HasSubstr("each from 0 to 266 once")) << id;
  }
  EXPECT_THAT(error_with("vocab.json", R"({"a": 0})"), HasSubstr("has no token for the byte 0"));
}

TEST_F(Gpt2Folder, BadMergesAreRefused) {
  EXPECT_THAT(error_with("merges.txt", "h e\nhe\n"), HasSubstr("line 2: expected two tokens"));
  EXPECT_THAT(error_with("merges.txt", "t h e\n"), HasSubstr("line 1: expected two tokens"));
  EXPECT_THAT(error_with("merges.txt", "x y\n"), HasSubstr("line 1: 'xy' is not in vocab.json"));
  EXPECT_THAT(error_with("merges.txt", "h e\n\xFF"), HasSubstr("is not UTF-8 in line 2"));
  EXPECT_THAT(error_with("merges.txt", ""), HasSubstr("has no merges"));
}

TEST(Gpt2Model, StartsAsGpt2Does) {
  manual_seed(0);
  const gpt2::Model model(gpt2::Config{.vocabulary = 99, .context = 8, .width = 48, .blocks = 2});
  const auto parameters = model->named_parameters();
  EXPECT_NEAR(parameters["tokens.weight"].std().item<double>(), 0.02, 1e-3);
  EXPECT_NEAR(parameters["blocks.1.up.weight"].std().item<double>(), 0.02, 1e-3);
  EXPECT_NEAR(parameters["blocks.1.down.weight"].std().item<double>(), 0.01, 1e-3);
  EXPECT_EQ(parameters["blocks.0.qkv.bias"].abs().max().item<double>(), 0);
  EXPECT_EQ(parameters["norm.weight"].min().item<double>(), 1);
}

}  // namespace
}  // namespace tarry::test
