#pragma once

#include <cstddef>
#include <string_view>

#include "conform/support/build_mode.hpp"

namespace CONFORM_NAMESPACE {

// A string literal as a template argument. N counts the closing NUL.
template <std::size_t N>
struct fixed_string {
  char chars[N]{};

  constexpr fixed_string(const char (&literal)[N]) {
    for (std::size_t i = 0; i < N; ++i) chars[i] = literal[i];
  }
  // `s` holds at least N - 1 characters.
  constexpr explicit fixed_string(std::string_view s) {
    for (std::size_t i = 0; i + 1 < N; ++i) chars[i] = s[i];
    chars[N - 1] = '\0';  // Clang prints the array as text only if this was written
  }

  constexpr const char* data() const { return chars; }
  constexpr std::size_t size() const { return N - 1; }
  constexpr std::string_view view() const { return {chars, N - 1}; }
};

}  // namespace CONFORM_NAMESPACE
