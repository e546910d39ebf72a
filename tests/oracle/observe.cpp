#include "tests/oracle/observe.h"

namespace oracle {
namespace {

constexpr size_t kMostValues = 12;

std::string type_of(const Tensor& tensor) {
  static const std::map<std::string, std::string> kNames = {
      {"Bool", "bool"}, {"Byte", "u8"},  {"Char", "i8"},       {"Short", "i16"}, {"Int", "i32"},
      {"Long", "i64"},  {"Half", "f16"}, {"BFloat16", "bf16"}, {"Float", "f32"}, {"Double", "f64"}};
  std::string sizes;
  for (const int64_t size : tensor.sizes()) {
    sizes += (sizes.empty() ? "" : ",") + std::to_string(size);
  }
  return kNames.at(c10::toString(tensor.scalar_type())) + "[" + sizes + "]";
}

// The weights keep each sum near the size of one value. Where a value is not finite counts exactly.
std::vector<double> digest(const std::vector<double>& values) {
  std::vector<double> sums(6);
  double special = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      special += (std::isnan(values[i]) ? 1 : values[i] > 0 ? 2 : 3) * static_cast<double>(i + 1);
      continue;
    }
    for (size_t k = 0; k < sums.size(); ++k) {
      sums[k] += values[i] * std::sin(0.7 * (k + 1) * (i + 1) * (i + k + 2)) /
                 std::sqrt(static_cast<double>(values.size()));
    }
  }
  sums.insert(sums.begin(), values.begin(), values.begin() + 3);
  sums.push_back(special);
  return sums;
}

std::string printed(const std::vector<double>& values, int digits) {
  const bool is_large = values.size() > kMostValues;
  std::ostringstream text;
  text.precision(digits);
  const std::vector<double> shown = is_large ? digest(values) : values;
  for (size_t i = 0; i < shown.size(); ++i) {
    if (is_large && i + 1 == shown.size()) {
      text << " #" << static_cast<int64_t>(shown[i]);
    } else if (std::isnan(shown[i])) {
      text << " nan";
    } else {
      text << ' ' << shown[i] + 0.0;  // Without the sign of a zero.
    }
  }
  return text.str();
}

std::string values_of(const Tensor& tensor) {
  const Tensor copy = tensor.detach().to(torch::kCPU).to(torch::kFloat64).contiguous().clone();
  const double* first = copy.data_ptr<double>();
  const bool is_precise = tensor.scalar_type() == torch::kFloat64 || !tensor.is_floating_point();
  return printed({first, first + copy.numel()}, is_precise ? 12 : 7);
}

std::string on_one_line(const std::string& text) {
  std::string line;
  for (const char letter : text) {
    line += letter == '\n'  ? "\\n"
            : letter == ' ' ? "_"
            : letter == ';' ? "\\,"
                            : std::string{letter};
  }
  return line;
}

class Observation {
 public:
  Observation(Observer& observer, const Case& test, Variant variant)
      : observer_(observer),
        test_(test),
        variant_(variant),
        inputs_(inputs_for(test, variant, observer.place)) {}

  std::string run() {
    attempt("", [&] { forward(); });
    if (!test_.is_random) attempt("grad ", [&] { differentiate("grad ", variant_ == kF64); });
    if (variant_ == kF64 && !test_.is_random) {
      attempt("second ", [&] { differentiate("second ", false); });
    }
    std::string line;
    for (const std::string& item : items_) line += (line.empty() ? "" : " ; ") + item;
    return line;
  }

 private:
  // A stage that throws leaves only that fact, and nothing for the next to differentiate.
  void attempt(const std::string& stage, const std::function<void()>& body) {
    const size_t before = items_.size();
    try {
      body();
    } catch (const std::exception& error) {
      observer_.last_error = error.what();
      const bool lacks_kernel =
          observer_.last_error.find("not implemented for") != std::string::npos;
      items_.resize(before);
      items_.push_back(stage + (lacks_kernel ? "unsupported" : "error"));
      outputs_.clear();
    }
  }

  std::string values(const Tensor& tensor) const {
    return observer_.reads_values && !test_.is_random ? values_of(observer_.collect(tensor)) : "";
  }

  void forward() {
    std::vector<Tensor> x = inputs_.operands;
    std::vector<int64_t> versions(x.size());
    for (size_t i = 0; i < x.size(); ++i) versions[i] = x[i]._version();
    x.resize(5);
    const Results results =
        observer_.around([&] { return test_.function(x[0], x[1], x[2], x[3], x[4]); });

    for (const Tensor& result : results.tensors) {
      items_.push_back(result.defined() ? describe(result) : "undefined");
    }
    if (!results.numbers.empty()) items_.push_back("numbers" + printed(results.numbers, 9));
    if (!results.text.empty()) items_.push_back("text " + on_one_line(results.text));
    outputs_ = results.tensors;
    for (size_t i = 0; i < versions.size(); ++i) {
      const auto is_it = [&](const Tensor& result) { return result.is_same(x[i]); };
      if (x[i]._version() == versions[i] || std::any_of(outputs_.begin(), outputs_.end(), is_it)) {
        continue;
      }
      items_.push_back("changed " + std::to_string(i) + " " + type_of(x[i]) + values(x[i]));
      outputs_.push_back(x[i]);
    }
  }

  std::string describe(const Tensor& result) const {
    std::string item = type_of(result);
    for (size_t i = 0; i < inputs_.operands.size() && result.numel() > 0; ++i) {
      if (result.is_alias_of(inputs_.operands[i])) item += " views#" + std::to_string(i);
    }
    return item + (result.is_contiguous() ? " dense" : "") + values(result);
  }

  // Of a weighted sum of the last stage's tensors.
  void differentiate(const std::string& stage, bool create_graph) {
    std::vector<Tensor> roots;
    std::vector<Tensor> weights;
    for (const Tensor& output : outputs_) {
      if (!output.defined() || !output.requires_grad()) continue;
      // The square gives even a linear op a second derivative.
      roots.push_back(create_graph ? output * output : output);
      weights.push_back(pattern(output.sizes(), 7 + roots.size()).to(output.options()));
    }
    if (roots.empty() || inputs_.leaves.empty()) return;
    outputs_ = torch::autograd::grad(roots, inputs_.leaves, weights, /*retain_graph=*/true,
                                     create_graph, /*allow_unused=*/true);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const Tensor gradient =
          outputs_[i].defined() ? outputs_[i] : torch::zeros_like(inputs_.leaves[i]);
      items_.push_back(stage + type_of(gradient) + values(gradient));
    }
  }

  Observer& observer_;
  const Case& test_;
  Variant variant_;
  Inputs inputs_;
  std::vector<Tensor> outputs_;
  std::vector<std::string> items_;
};

}  // namespace

std::string Observer::observe(const Case& test, Variant variant) {
  last_error.clear();
  return Observation(*this, test, variant).run();
}

}  // namespace oracle
