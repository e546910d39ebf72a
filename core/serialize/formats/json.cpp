#include "core/serialize/formats/json.h"

#include <set>

#include "core/serialize/formats/bytes.h"

namespace tarry::core::formats {
namespace {

// A first pass that builds nothing, for what the parser would let through: deep nesting, and a key
// that replaces an earlier one.
class Screen final : public nlohmann::json_sax<Json> {
 public:
  Screen(std::string_view subject, size_t max_depth) : subject_(subject), max_depth_(max_depth) {}

  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) refuse("{} has {} twice", subject_, quote(name));
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    refuse("{} is not valid JSON, at byte {}", subject_, position);
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }

 private:
  bool enter() {
    if (keys_.size() == max_depth_) refuse("{} nests more than {} deep", subject_, max_depth_);
    keys_.emplace_back();
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view subject_;
  size_t max_depth_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse_object(std::string_view text, std::string_view subject, size_t max_depth) {
  Screen screen(subject, max_depth);
  Json::sax_parse(text, &screen);
  Json json = Json::parse(text);
  if (!json.is_object()) refuse("{} is not a JSON object", subject);
  return json;
}

}  // namespace tarry::core::formats
