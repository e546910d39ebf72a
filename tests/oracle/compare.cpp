#include "tests/oracle/compare.h"

namespace oracle {
namespace {

struct Item {
  std::string stage;  // "", "grad" or "second".
  std::vector<std::string> words;
  std::vector<double> values;
  bool is_dense = false;

  bool says(const char* word) const { return words.size() == 1 && words[0] == word; }
};

std::vector<Item> parse(const std::string& line) {
  std::vector<Item> items(line.empty() ? 0 : 1);
  std::istringstream in(line);
  for (std::string word; in >> word;) {
    Item& item = items.back();
    char* end = nullptr;
    const double value = std::strtod(word.c_str(), &end);
    const bool is_label = item.says("text") || item.says("changed");
    if (word == ";") {
      items.emplace_back();
    } else if (*end == '\0' && !is_label) {
      item.values.push_back(value);
    } else if (item.words.empty() && (word == "grad" || word == "second")) {
      item.stage = word;
    } else if (word == "dense" && !is_label) {
      item.is_dense = true;
    } else {
      item.words.push_back(word);
    }
  }
  return items;
}

// One for each precision, and none for any one case.
double tolerance_for(const Item& item, Variant variant) {
  const auto has = [&](const char* dtype) {
    return std::any_of(item.words.begin(), item.words.end(),
                       [&](const std::string& word) { return word.rfind(dtype, 0) == 0; });
  };
  const bool is_number = item.says("numbers");
  if (!has("f") && !has("bf") && !is_number) return 1e-11;  // A digest's sums are printed rounded.
  if (has("bf16[") || variant == kBf16) return 2e-2;
  if (has("f16[")) return 2e-3;
  return has("f64[") && variant == kF64 ? 1e-9 : 2e-5;
}

// A value is allowed an error in proportion to itself, and for cancellation to its neighbours.
bool are_close(const std::vector<double>& expected, const std::vector<double>& actual,
               double tolerance) {
  double largest = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  const auto is_close = [&](double want, double got) {
    if (!std::isfinite(want)) return std::isnan(want) ? std::isnan(got) : want == got;
    return std::abs(want - got) <= tolerance * (std::abs(want) + largest / 4);
  };
  return std::equal(expected.begin(), expected.end(), actual.begin(), actual.end(), is_close);
}

std::vector<Item> of_stage(const std::vector<Item>& items, const std::string& stage,
                           bool types_only) {
  std::vector<Item> chosen;
  for (Item item : items) {
    if (item.stage != stage) continue;
    if (types_only) {
      item.values.clear();
      if (item.words.back()[0] == '#') item.words.pop_back();
    }
    chosen.push_back(std::move(item));
  }
  return chosen;
}

bool is_zero(const Item& item) {
  return !item.says("error") &&
         std::all_of(item.values.begin(), item.values.end(), [](double x) { return x == 0; });
}

}  // namespace

Verdict compare(const std::string& expected, const std::string& actual, Variant variant,
                bool types_only) {
  const auto matches = [&](const Item& want, const Item& got) {
    return want.words == got.words && (got.is_dense || !want.is_dense) &&
           are_close(want.values, got.values, tolerance_for(want, variant));
  };
  for (const std::string stage : {"", "grad", "second"}) {
    const std::vector<Item> want = of_stage(parse(expected), stage, types_only);
    const std::vector<Item> got = of_stage(parse(actual), stage, types_only);
    const bool may_fail = !stage.empty() || types_only;
    if (!want.empty() && (want[0].says("unsupported") || (may_fail && want[0].says("error"))))
      break;
    if (std::equal(want.begin(), want.end(), got.begin(), got.end(), matches)) continue;
    // A gradient that is constant may or may not have a history.
    if (stage == "second" && std::all_of(want.begin(), want.end(), is_zero) &&
        std::all_of(got.begin(), got.end(), is_zero)) {
      continue;
    }
    return stage.empty() ? Verdict::kDiffers : Verdict::kGradientDiffers;
  }
  return Verdict::kSame;
}

}  // namespace oracle
