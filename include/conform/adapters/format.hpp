#pragma once

#include <format>
#include <string_view>

#include "conform/types/to_string.hpp"

// std::format prints dimensions, shapes, handles, trees, `text` and diagnostics, with the options of a string.
template <conform::detail::formattable T>
struct std::formatter<T, char> {
  constexpr auto parse(auto& context) { return as_string_.parse(context); }
  auto format(const T& x, auto& context) const {
    return as_string_.format(conform::detail::formatted(x).view(), context);
  }

 private:
  std::formatter<std::string_view, char> as_string_;  // not a base, or a list of shapes would quote each
};

#if defined(__cpp_lib_format_ranges)
template <conform::detail::formattable T>
  requires std::ranges::input_range<T> && std::same_as<T, std::remove_cvref_t<T>>
inline constexpr std::range_format std::format_kind<T> = std::range_format::disabled;
#endif
