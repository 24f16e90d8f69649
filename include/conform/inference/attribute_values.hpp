#pragma once

#include <string_view>

#include "conform/inference/attribute_types.hpp"
#include "conform/notation/scanner.hpp"

// For each type of attribute: what a diagnostic calls it, how it prints, how it keys a plan, and how it is read.
namespace CONFORM_NAMESPACE::detail {

inline constexpr std::string_view open_ended = "sizes under any other names";

constexpr std::string_view attribute_type(const bool&) { return "true or false"; }
constexpr std::string_view attribute_type(const std::int64_t&) { return "an integer"; }
constexpr std::string_view attribute_type(const double&) { return "a number"; }
constexpr std::string_view attribute_type(const element_type&) { return "an element type"; }
constexpr std::string_view attribute_type(const opt::integer&) { return "an integer"; }
constexpr std::string_view attribute_type(const opt::integers&) { return "a list of integers"; }
constexpr std::string_view attribute_type(const opt::string&) { return "a text"; }
constexpr std::string_view attribute_type(const opt::size&) { return "a size"; }
constexpr std::string_view attribute_type(const opt::sizes&) { return "a list of sizes"; }
constexpr std::string_view attribute_type(const opt::named_sizes&) { return open_ended; }

constexpr text attribute_text(bool value) { return value ? "true" : "false"; }
constexpr text attribute_text(std::int64_t value) { return text::of(value); }
constexpr text attribute_text(element_type value) { return element_name(value); }
constexpr text attribute_text(const opt::integer& value) { return either(value.has_value(), text::of(*value), {}); }
constexpr text attribute_text(const opt::integers& value) {
  if (!value.has_value() || value.size() > opt::integers::capacity) return {};
  return shape_text({}, value.size(), [&](int i) { return value[i]; });
}
constexpr text attribute_text(const opt::string& value) { return value.view(); }
constexpr text attribute_text(const opt::size& value) {
  return text::of(attribute_text(value.number), value.expression.view());
}
constexpr text attribute_text(const opt::sizes& value) {
  return text::of(attribute_text(value.numbers), value.expression.view());
}
constexpr text attribute_text(const opt::named_sizes& value) { return value.list.view(); }
// To six decimals.
constexpr text attribute_text(double value) {
  constexpr std::int64_t scale = 1000000;
  const bool in_range = value > -1e12 && value < 1e12;
  if (!in_range) return {};
  const auto fixed =
      static_cast<std::int64_t>((value < 0 ? -value : value) * scale + 0.5);  // NOLINT(*-incorrect-roundings)
  text out = text::of(value < 0 ? "-" : "", fixed / scale, fixed % scale != 0 ? "." : "");
  for (std::int64_t rest = fixed % scale; rest != 0; rest = rest * 10 % scale) out.append(rest * 10 / scale);
  return out;
}

// What tells run-time plans apart: the options, then the rank and element type of each `any_shape`.
using plan_key = small_vector<int64_t, 48>;

template <class Field>
constexpr void append_key(plan_key& key, const Field& value) {
  if constexpr (std::same_as<Field, double>) {
    key.push_back(CONFORM_DETAIL_BIT_CAST(int64_t, value));
  } else if constexpr (std::same_as<Field, opt::integer>) {
    key.push_back(value.is_set), key.push_back(value.number);
  } else if constexpr (std::same_as<Field, opt::integers>) {
    key.push_back(value.count), key.append(value.items, value.size() <= value.capacity ? value.size() : 0);
  } else if constexpr (std::same_as<Field, opt::string>) {
    key.push_back(value.length);
    for (const char c : value.view()) key.push_back(c);
  } else if constexpr (std::same_as<Field, opt::size>) {
    append_key(key, value.number), append_key(key, value.expression);
  } else if constexpr (std::same_as<Field, opt::sizes>) {
    append_key(key, value.numbers), append_key(key, value.expression);
  } else if constexpr (std::same_as<Field, opt::named_sizes>) {
    append_key(key, value.list);
  } else {
    key.push_back(static_cast<int64_t>(value));
  }
}

constexpr void read_attribute(scanner& in, bool& field) {
  field = in.accept("true") || in.accept("True");
  if (!field && !in.accept("false") && !in.accept("False")) in.fail("true or false");
}
constexpr void read_attribute(scanner& in, std::int64_t& field) { field = in.signed_number(); }
constexpr void read_attribute(scanner& in, opt::integer& field) { field = in.signed_number(); }

// std::from_chars is not constexpr in C++20.
constexpr void read_attribute(scanner& in, double& field) {
  const double sign = in.accept('-') ? -1 : 1;
  std::int64_t exponent = 0;
  int digits = 0;
  field = 0;
  for (bool fraction = false; is_digit(in.peek()) || (in.peek() == '.' && !fraction); in.advance()) {
    fraction = fraction || in.peek() == '.';
    if (in.peek() == '.') continue;
    if (++digits > 40) return in.fail("a number of at most 40 digits");
    field = 10 * field + (in.peek() - '0');
    exponent -= fraction ? 1 : 0;
  }
  if (digits == 0) in.fail("a number");
  if (in.accept('e') || in.accept('E')) {
    const std::int64_t power = in.accept('+') ? in.number() : in.signed_number();
    if (power > 200 || power < -200) return in.fail("an exponent within 200");
    exponent += power;
  }
  double scale = 1;
  for (std::int64_t i = exponent < 0 ? -exponent : exponent; i > 0; --i) scale *= 10;
  field = sign * (exponent < 0 ? field / scale : field * scale);
}

constexpr std::string_view without_quotes(std::string_view value) {
  const bool quoted = value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
  return quoted ? value.substr(1, value.size() - 2) : value;
}

constexpr void read_attribute(scanner& in, opt::string& field) { field = without_quotes(in.rest()); }

constexpr void read_attribute(scanner& in, element_type& field) {
  const int start = in.position();
  field = element_named(without_quotes(in.rest()));
  if (field == element_type::unspecified) in.fail_at(start, "an element type such as f32");
}

// `[1, 2]`, `(1, 2)`, or one item alone.
constexpr void read_list(scanner& in, auto read_item) {
  if (in.peek() != '[' && in.peek() != '(') return read_item();
  const char closer = in.peek() == '[' ? ']' : ')';
  in.advance();
  for (int count = 0; !in.failed() && !in.accept(closer); ++count) {
    if (count == limits::outputs) in.exceed("a list", limits::outputs, "items");
    read_item();
    if (!in.accept(',') && in.peek() != closer) in.fail("a comma or the end of the list");
  }
}

constexpr void read_attribute(scanner& in, opt::integers& field) {
  field.count = 0;
  read_list(in, [&] { field.push_back(in.signed_number()); });
}
}  // namespace CONFORM_NAMESPACE::detail
