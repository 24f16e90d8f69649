#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "conform/checkpoints/parser.hpp"

namespace CONFORM_NAMESPACE {

// The names and shapes that a checkpoint must have. `family` is what a report calls it.
//
//   checkpoint_schema mlp(R"(
//     embed.weight: [V, D]
//     layers.{i}.up.weight: [F, D]
//   )");
class checkpoint_schema {
 public:
  static result<checkpoint_schema> parse(std::string_view patterns, std::string_view family = {}) {
    result<detail::schema_tables> tables = detail::schema_parser().read(patterns);
    if (!tables) return tables.error();
    return checkpoint_schema(*std::move(tables), family);
  }

  // Throws `shape_error` where `parse` gives a diagnostic.
  explicit checkpoint_schema(std::string_view patterns, std::string_view family = {})
      : checkpoint_schema(*detail::schema_parser().read(patterns), family) {}

  // From a model's parameters, whose named sizes are solved for. Throws `shape_error` if a shape is impossible.
  template <named_shape_range Range>
  explicit checkpoint_schema(const Range& parameters, std::string_view family = {})
      : checkpoint_schema(*detail::schema_parser().read(detail::collect_tensors(parameters)), family) {}

  // Also accepts one prefix that ends in a dot, such as `module.`, before every name.
  checkpoint_schema with_any_prefix() const {
    checkpoint_schema copy = *this;
    copy.tables_.any_prefix = true;
    return copy;
  }

  const std::string& family() const { return family_; }

 private:
  checkpoint_schema(detail::schema_tables tables, std::string_view family)
      : tables_(std::move(tables)), family_(family) {}

  friend const detail::schema_tables& tables_in(const checkpoint_schema& schema) { return schema.tables_; }

  detail::schema_tables tables_;
  std::string family_;
};

}  // namespace CONFORM_NAMESPACE
