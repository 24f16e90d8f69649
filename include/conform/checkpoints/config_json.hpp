#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conform/checkpoints/config.hpp"
#include "conform/checkpoints/file.hpp"
#include "conform/checkpoints/json.hpp"

// Needs nlohmann-json.
namespace CONFORM_NAMESPACE {
namespace detail {

// Flattens JSON into dotted keys. Of a key that comes twice the last value holds, as in Python.
class config_events : public json_events {
 public:
  static result<config_values> parse(std::string_view source) {
    config_events events(source);
    if (!nlohmann::json::sax_parse(source.begin(), source.end(), &events)) return events.fatal_;
    return std::move(events.out_);
  }

  bool null() {
    const bool is_nested = add({});
    out_.erase(key_);
    return is_nested;
  }
  bool boolean(bool value) { return add({config_value::boolean, {value ? 1 : 0}}); }
  bool number_integer(int64_t n) { return add({config_value::integer, {n}}); }
  bool number_unsigned(std::uint64_t n) {
    return n > INT64_MAX ? other(std::to_string(n)) : number_integer(as_size(n));
  }
  bool number_float(double x, const std::string& written) {
    const bool is_whole = std::abs(x) < 1e15 && x == std::floor(x);
    return is_whole ? number_integer(static_cast<int64_t>(x)) : other(written);
  }
  bool string(std::string& value) { return add({config_value::string, {}, {std::move(value)}}); }

  bool start_object(std::size_t) { return (depth_ == 0 || other("an object")) && open(); }
  bool start_array(std::size_t) { return add({config_value::list}) && open(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const std::string& parent = open_.back();
    const bool is_kept = depth_ == 1 || (!parent.empty() && parent.size() + name.size() < longest_key);
    key_ = !is_kept ? "" : depth_ == 1 ? name : parent + '.' + name;
    return true;
  }

 private:
  using json_events::json_events;

  static constexpr std::size_t longest_key = 256;

  bool other(const std::string& description) { return add({config_value::other, {}, {description}}); }

  bool add(config_value value) {
    if (depth_ == 0) return stop(error_kind::syntax, "the JSON is not an object, so not a configuration");
    const auto parent = out_.find(open_.back());
    if (parent != out_.end()) ++parent->second.length;
    if (parent != out_.end() && parent->second.kind == config_value::list) {
      key_.clear();
      if (value.kind == config_value::integer) parent->second.integers.push_back(value.integers[0]);
      if (value.kind == config_value::string) parent->second.strings.push_back(std::move(value.strings[0]));
    } else if (!key_.empty()) {
      out_[key_] = std::move(value);
    }
    return true;
  }

  bool open() {
    open_.push_back(std::exchange(key_, {}));
    return descend();
  }

  bool close() {
    open_.pop_back();
    key_.clear();
    --depth_;
    return true;
  }

  config_values out_;
  std::vector<std::string> open_;  // the keys of the lists and objects around this value
  std::string key_;                // empty where a value is not kept
};

}  // namespace detail

// From the text of a Hugging Face config.json, or of any JSON object. `source` is what messages call it.
inline result<checkpoint_config> parse_checkpoint_config(std::string_view json, std::string_view source = {}) {
  result<detail::config_values> values = detail::config_events::parse(json);
  if (values) return checkpoint_config(source, *std::move(values));
  diagnostic error = values.error();
  error.node = source;
  return error;
}

inline result<checkpoint_config> read_checkpoint_config(const std::filesystem::path& path) {
  const result<std::string> json = detail::read_text(path, "a configuration");
  if (!json) return detail::in_file(path, json.error());
  return parse_checkpoint_config(*json, detail::shown_name(path.string()));
}

}  // namespace CONFORM_NAMESPACE
