#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conform/checkpoints/config.hpp"
#include "conform/checkpoints/ranges.hpp"
#include "conform/checkpoints/report.hpp"
#include "conform/inference/context.hpp"
#include "conform/support/nearest.hpp"

namespace CONFORM_NAMESPACE::detail {

// Whether the key's text, or one in its list, fits one of the query's patterns. A pattern may start with `*`.
inline bool fits_patterns(const config_value& value, const config_query& query) {
  return value.kind != config_value::other && std::ranges::any_of(value.strings, [&](std::string_view string) {
           return std::ranges::any_of(query.patterns, [&](std::string_view pattern) {
             return pattern.starts_with('*') ? string.ends_with(pattern.substr(1)) : string == pattern;
           });
         });
}

// One number that the caller or the configuration gives.
struct stated_size {
  std::string key;
  int64_t value = 0;
  bool is_from_config = false;
  bool can_be_blamed = true;
  std::vector<std::size_t> variables{};
};

// What is known of a schema's names before any tensor is seen. A given size overrides the configuration.
class stated_sizes {
 public:
  std::string source;  // of the configuration
  std::vector<stated_size> sizes;
  std::vector<schema_relation> defaults;  // for the keys that the configuration lacks
  schema_lists lists;
  std::vector<diagnostic> errors;

  stated_sizes(const schema_tables& schema, const std::vector<checkpoint_size>& given, const checkpoint_config& config)
      : source(config.source()), schema_(schema), values_(schema.variables.size()) {
    for (const checkpoint_size& size : given) read_given(size);
    if (config.empty()) return;
    std::vector<bool> has_setting(values_.size());
    for (const schema_setting& setting : schema.settings) {
      has_setting[setting.variable] = true;
      read_setting(setting, config);
    }
    for (std::size_t v = 0; v < values_.size(); ++v) {
      // A key that is named like an option but holds no truth value is about something else.
      const schema_variable& variable = schema.variables[v];
      if (has_setting[v] || (variable.is_boolean() && !config.integer(variable.name))) continue;
      read_setting({v, {{variable.name}}}, config);
    }
  }

 private:
  static constexpr std::size_t most_names_listed = 32;

  // A name of the schema, or a key that it reads.
  void read_given(const checkpoint_size& size) {
    if (const auto found = schema_.variable_named.find(size.name); found != schema_.variable_named.end()) {
      return add({size.name, size.value}, found->second);
    }
    bool is_key = false;
    for (const schema_setting& setting : schema_.settings) {
      for (const config_query& query : setting.queries) {
        if (query.key != size.name || query.wants_length || !query.patterns.empty()) continue;
        add({size.name, size.value}, setting.variable);
        is_key = true;
      }
    }
    if (!is_key) errors.push_back(unknown_name(size.name));
  }

  diagnostic unknown_name(const std::string& name) const {
    diagnostic error = plain_error(error_kind::structure, "the schema has no size named ", shown_name(name));
    std::vector<std::string_view> alike;  // in length, as a slip of the keys is
    for (const schema_variable& variable : schema_.variables) {
      if (variable.name.size() <= name.size() + 1 && name.size() <= variable.name.size() + 1)
        alike.push_back(variable.name);
    }
    if (const std::string_view meant = nearest(name, alike); !meant.empty()) {
      error.hint = text::of("it has ", meant);
      return error;
    }
    for (std::size_t v = 0; v < (std::min)(values_.size(), most_names_listed); ++v) {
      error.hint.append(v == 0 ? "its names are " : ", ", schema_.variables[v].name);
    }
    if (values_.size() > most_names_listed) error.hint.append(" and so on");
    return error;
  }

  void read_setting(const schema_setting& setting, const checkpoint_config& config) {
    const std::size_t v = setting.variable;
    if (values_[v]) return;
    if (schema_.variables[v].role == schema_variable::list) lists.try_emplace(v);
    for (const config_query& query : setting.queries) {
      const config_value* const value = value_in(config, query.key);
      if (value == nullptr || (!query.patterns.empty() && !fits_patterns(*value, query))) continue;
      if (!query.patterns.empty()) return add({query.key, 1, true, false}, v);
      if (query.wants_length) return add({"the length of " + query.key, value->length, true}, v);
      return read_value(query.key, *value, v);
    }
    if (setting.fallback) defaults.push_back({setting.formula, *setting.fallback});
  }

  void read_value(const std::string& key, const config_value& value, std::size_t v) {
    const schema_variable& variable = schema_.variables[v];
    const std::vector<int64_t>& integers = value.integers;
    const bool is_integer_list = value.kind == config_value::list && value.length == std::ssize(integers);
    if (variable.role == schema_variable::list) {
      if (is_integer_list) return lists[v].insert(integers.begin(), integers.end());
      lists.erase(v);
      return refuse(key, "a list of integers", value);
    }
    // GGUF may give a size once for each layer.
    const bool is_uniform =
        is_integer_list && !integers.empty() && std::ranges::count(integers, integers[0]) == value.length;
    if (value.kind == config_value::integer || (value.kind == config_value::boolean && variable.is_boolean()) ||
        is_uniform) {
      return add({key, integers[0], true}, v);
    }
    refuse(key, variable.is_boolean() ? "true or false" : "an integer", value);
  }

  void refuse(const std::string& key, const char* expected, const config_value& value) {
    diagnostic error{.kind = error_kind::attribute_type,
                     .node = std::string_view(source),
                     .input = std::string_view(key),
                     .expected = expected};
    switch (value.kind) {
      case config_value::integer: error.actual = text::of(value.integers[0]); break;
      case config_value::boolean: error.actual = value.integers[0] != 0 ? "true" : "false"; break;
      case config_value::string: error.actual = text::of("the text ", excerpt(value.strings[0])); break;
      case config_value::list: error.actual = "a list"; break;
      default: error.actual = excerpt(value.strings[0]);
    }
    errors.push_back(error);
  }

  void add(stated_size size, std::size_t v) {
    context c;
    c.require_at_least(size.value, 0);
    if (schema_.variables[v].is_boolean()) c.require_at_most(size.value, 1);
    c.merge(values_[v].value_or(size.value), size.value, "it is given twice");
    if (c.failed()) {
      diagnostic& error = errors.emplace_back(c.status().error());
      error.input = std::string_view(size.key);
      if (size.is_from_config) error.node = std::string_view(source);
      return;
    }
    if (std::exchange(values_[v], size.value)) return;
    if (!size.can_be_blamed) size.key += " for " + schema_.variables[v].name;
    const auto [entry, is_new] = keyed_.try_emplace({size.key, size.is_from_config}, sizes.size());
    if (is_new) sizes.push_back(std::move(size));
    sizes[entry->second].variables.push_back(v);
  }

  const schema_tables& schema_;
  schema_values values_;
  std::map<std::pair<std::string, bool>, std::size_t> keyed_;
};

}  // namespace CONFORM_NAMESPACE::detail
