#pragma once

#include <iosfwd>
#include <string_view>

#include "conform/support/build_mode.hpp"

namespace CONFORM_NAMESPACE {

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
  string,
  i4,
  u4,
  f4e2m1,
  other  // a tensor's type that is known, and is none of the above
};

namespace detail {

struct element_info {
  std::string_view name;
  int bits;
};

inline constexpr element_info element_table[] = {
    {"", 0},     {"bool", 8},   {"i8", 8},     {"i16", 16},   {"i32", 32}, {"i64", 64},   {"u8", 8},   {"u16", 16},
    {"u32", 32}, {"u64", 64},   {"f8e4m3", 8}, {"f8e5m2", 8}, {"f16", 16}, {"bf16", 16},  {"f32", 32}, {"f64", 64},
    {"c64", 64}, {"c128", 128}, {"string", 0}, {"i4", 4},     {"u4", 4},   {"f4e2m1", 4}, {"other", 0}};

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

// 0 for `unspecified`, `string` and `other`.
constexpr int element_bits(element_type type) { return detail::element_table[static_cast<int>(type)].bits; }

// 0 also for the 4-bit types, which have no size in whole bytes.
constexpr int element_bytes(element_type type) { return element_bits(type) / 8; }

constexpr bool is_integer_element(element_type type) {
  return (type >= element_type::i8 && type <= element_type::u64) || type == element_type::i4 ||
         type == element_type::u4;
}

constexpr bool is_floating_element(element_type type) {
  return (type >= element_type::f8e4m3 && type <= element_type::f64) || type == element_type::f4e2m1;
}

}  // namespace CONFORM_NAMESPACE
