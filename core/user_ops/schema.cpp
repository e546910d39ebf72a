#include "core/user_ops/schema.h"

#include <cctype>
#include <map>

#include "core/record/call.h"
#include "ir/fail.h"
#include "ir/type.h"

namespace tarry::core {
namespace {

constexpr std::string_view kTypeNames[] = {"Tensor", "Tensor[]", "int", "float", "bool", "Scalar"};

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(fmt::format("'{}'", token));
  }

  void expect_end() {
    skip_spaces();
    if (at_ < text_.size()) refuse("the end");
  }

  // Letters and any of `others`. It may be empty.
  std::string_view word(std::string_view others) {
    skip_spaces();
    const size_t start = at_;
    while (at_ < text_.size() && (std::isalpha(static_cast<unsigned char>(text_[at_])) != 0 ||
                                  others.find(text_[at_]) != std::string_view::npos)) {
      ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  std::string name() {
    const std::string_view found = word("_:0123456789");
    if (found.empty()) refuse("a name");
    return std::string(found);
  }

  Schema::Type type() {
    const std::string_view found = word("[]");
    const auto* known = std::ranges::find(kTypeNames, found);
    if (known != std::end(kTypeNames)) return static_cast<Schema::Type>(known - kTypeNames);
    at_ -= found.size();
    refuse("Tensor, Tensor[], int, float, bool or Scalar");
  }

 private:
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(call_name(), "expected {} at column {} of \"{}\"", expected, at_ + 1, text_);
  }

  std::string_view text_;
  size_t at_ = 0;
};

std::vector<ShardingTerm> read_terms(Reader& reader) {
  std::vector<ShardingTerm> terms;
  do {
    terms.push_back({reader.accept("..."), std::string(reader.word("_"))});
  } while (reader.accept(","));
  return terms;
}

}  // namespace

std::string_view name_of(Schema::Type type) { return kTypeNames[static_cast<size_t>(type)]; }

Schema parse_schema(std::string_view text) {
  Reader reader(text);
  Schema schema{reader.name(), {}};
  reader.expect("(");
  do {
    schema.parameters.push_back({reader.type(), reader.name()});
  } while (reader.accept(","));
  reader.expect(")");
  reader.expect("->");
  const bool is_tuple = reader.accept("(");
  do {
    reader.expect("Tensor");
    ++schema.result_count;
  } while (is_tuple && reader.accept(","));
  if (is_tuple) reader.expect(")");
  reader.expect_end();
  return schema;
}

ShardingRule parse_sharding(std::string_view text, const Schema& schema) {
  Reader reader(text);
  ShardingRule rule{read_terms(reader), {}};
  reader.expect("->");
  rule.results = read_terms(reader);
  reader.expect_end();
  const auto tensors = std::ranges::count_if(schema.parameters, &Schema::Parameter::is_tensor);
  if (std::ssize(rule.arguments) != tensors || rule.results.size() != schema.result_count) {
    fail(call_name(), "\"{}\" must have {} terms before the arrow and {} after it, as {} has", text,
         tensors, schema.result_count, schema.name);
  }
  return rule;
}

void check_sizes(ArrayRef<std::pair<const ShardingTerm*, IntArrayRef>> tensors) {
  std::map<char, int64_t> size_of;
  std::optional<IntArrayRef> batch;
  for (const auto& [term, sizes] : tensors) {
    const size_t named = term->labels.size();
    bool fits = term->has_batch ? sizes.size() >= named : sizes.size() == named;
    const size_t leading = sizes.size() - named;
    if (fits && term->has_batch) {
      if (!batch) batch = sizes.slice(0, leading);
      fits = *batch == sizes.slice(0, leading);
    }
    for (size_t i = 0; fits && i < named; ++i) {
      const int64_t size = sizes[leading + i];
      fits = term->labels[i] == '_' ||
             size_of.try_emplace(term->labels[i], size).first->second == size;
    }
    if (fits) continue;
    fail(call_name(), "the sizes {} do not fit the term \"{}{}\" of its sharding rule",
         ir::to_string(sizes), term->has_batch ? "..." : "", term->labels);
  }
}

Labels labels_of(const ShardingTerm& term, int64_t dims) {
  constexpr int32_t kFirstOfBatch = 256;  // Beyond the letters.
  Labels labels;
  for (int32_t dim = 0; dim < dims - std::ssize(term.labels); ++dim) {
    labels.push_back(kFirstOfBatch + dim);
  }
  for (const unsigned char letter : term.labels) labels.push_back(letter == '_' ? kWhole : letter);
  return labels;
}

void keep_unsplittable_whole(Rule& rule) {
  std::vector<Labels*> terms;
  for (std::vector<Labels>* side : {&rule.operands, &rule.results}) {
    for (Labels& labels : *side) terms.push_back(&labels);
  }
  for (const Labels* term : terms) {
    for (const int32_t label : *term) {
      const auto has_it = [&](const Labels& labels) {
        return std::ranges::count(labels, label) > 0;
      };
      const int64_t results = std::ranges::count_if(rule.results, has_it);
      const bool is_in_some = results > 0 && results < std::ssize(rule.results);
      if (!is_in_some && std::ranges::count(*term, label) < 2) continue;
      for (Labels* each : terms) std::ranges::replace(*each, label, kWhole);
    }
  }
}

}  // namespace tarry::core
