#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <type_traits>

#include "conform/types/to_string.hpp"

// {fmt} prints dimensions, shapes, handles, trees, `text` and diagnostics, with the options of a string.
template <conform::detail::formattable T>
struct fmt::formatter<T, char> {
  constexpr auto parse(auto& context) { return as_string_.parse(context); }
  auto format(const T& x, auto& context) const {
    const conform::text words = conform::detail::formatted(x);
    return as_string_.format({words.data(), words.size()}, context);
  }

 private:
  fmt::formatter<fmt::string_view, char> as_string_;  // not a base, or a list of shapes would quote each
};

// Or {fmt} would offer its own formatters for those that are ranges or have structured bindings.
template <conform::detail::formattable T>
struct fmt::is_range<T, char> : std::false_type {};
template <conform::detail::formattable T>
struct fmt::is_tuple_like<T> : std::false_type {};
