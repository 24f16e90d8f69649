#pragma once

#include <iosfwd>
#include <string_view>

namespace conform {

// Optional everywhere: `unspecified` agrees with every type.
enum class element_type : unsigned char {
  unspecified,
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f8e4m3,
  f8e5m2,
  f16,
  bf16,
  f32,
  f64,
  c64,
  c128,
  string
};

namespace detail {

struct element_info {
  std::string_view name;
  int bytes;
};

inline constexpr element_info element_table[] = {{"", 0},       {"bool", 1},   {"i8", 1},    {"i16", 2},   {"i32", 4},
                                                 {"i64", 8},    {"u8", 1},     {"u16", 2},   {"u32", 4},   {"u64", 8},
                                                 {"f8e4m3", 1}, {"f8e5m2", 1}, {"f16", 2},   {"bf16", 2},  {"f32", 4},
                                                 {"f64", 8},    {"c64", 8},    {"c128", 16}, {"string", 0}};

// `unspecified` if no type has that name.
constexpr element_type element_named(std::string_view name) {
  unsigned char index = 0;
  for (const element_info& info : element_table) {
    if (info.name == name) return element_type{index};
    ++index;
  }
  return element_type::unspecified;
}

}  // namespace detail

// As in the notation; empty for `unspecified`.
constexpr std::string_view element_name(element_type type) {
  return detail::element_table[static_cast<int>(type)].name;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, element_type type) {
  return out << element_name(type);
}

// 0 for `unspecified` and `string`.
constexpr int element_bytes(element_type type) { return detail::element_table[static_cast<int>(type)].bytes; }

constexpr bool is_integer_element(element_type type) { return type >= element_type::i8 && type <= element_type::u64; }

constexpr bool is_floating_element(element_type type) {
  return type >= element_type::f8e4m3 && type <= element_type::f64;
}

}  // namespace conform
