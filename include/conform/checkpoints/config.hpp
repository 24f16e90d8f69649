#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conform/notation/any_shape.hpp"

namespace CONFORM_NAMESPACE {
namespace detail {

// As much of a value as a schema can ask about.
struct config_value {
  enum kind_type : unsigned char { integer, boolean, string, list, other };

  kind_type kind = other;
  std::vector<int64_t> integers{};     // the value, or the items of a list
  std::vector<std::string> strings{};  // likewise; for `other`, what to call it in a message
  int64_t length = 0;                  // of a list or an object
};

using config_values = std::map<std::string, config_value, std::less<>>;

}  // namespace detail

// What a model says about itself: its config.json, or the metadata of its GGUF file. A schema takes the keys that it
// needs and ignores the rest. A nested key is written with dots, and one that is null is absent.
class checkpoint_config {
 public:
  checkpoint_config() = default;
  // `source` is what messages call it.
  explicit checkpoint_config(std::string_view source, detail::config_values values = {})
      : source_(source), values_(std::move(values)) {}

  template <std::integral Int>
  checkpoint_config& set(std::string_view key, Int value) {
    if constexpr (std::same_as<Int, bool>) {
      values_[std::string(key)] = {detail::config_value::boolean, {value ? 1 : 0}};
    } else {
      values_[std::string(key)] = {detail::config_value::integer, {detail::as_size(value)}};
    }
    return *this;
  }
  checkpoint_config& set(std::string_view key, std::string_view value) {
    values_[std::string(key)] = {detail::config_value::string, {}, {std::string(value)}};
    return *this;
  }

  // Empty if the key is absent or has another type. A boolean is 1 or 0.
  std::optional<std::int64_t> integer(std::string_view key) const {
    const detail::config_value* const value = value_in(*this, key);
    if (value == nullptr || value->kind > detail::config_value::boolean) return std::nullopt;
    return value->integers[0];
  }
  std::optional<std::string_view> string(std::string_view key) const {
    const detail::config_value* const value = value_in(*this, key);
    if (value == nullptr || value->kind != detail::config_value::string) return std::nullopt;
    return value->strings[0];
  }

  bool empty() const { return values_.empty(); }
  const std::string& source() const { return source_; }

 private:
  friend const detail::config_value* value_in(const checkpoint_config& config, std::string_view key) {
    const auto found = config.values_.find(key);
    return found != config.values_.end() ? &found->second : nullptr;
  }

  std::string source_;
  detail::config_values values_;
};

}  // namespace CONFORM_NAMESPACE
