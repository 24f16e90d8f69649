#pragma once

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <string_view>

#include "conform/support/small_vector.hpp"

namespace conform {

// An owned string that works in constant expressions, where Clang 19 rejects GCC 12's std::string.
// Converts to std::string_view, and explicitly to std::string.
class text {
 public:
  template <class... Pieces>
  constexpr text& append(const Pieces&... pieces) {
    if (!chars_.empty()) chars_.pop_back();
    (put(pieces), ...);
    chars_.push_back('\0');
    return *this;
  }

  constexpr text() = default;
  constexpr text(std::string_view s) { append(s); }
  constexpr text(const char* s) { append(s); }

  // Joins strings, characters and integers.
  template <class... Pieces>
  static constexpr text of(const Pieces&... pieces) {
    text joined;
    joined.append(pieces...);
    return joined;
  }

  constexpr const char* c_str() const { return chars_.empty() ? "" : chars_.begin(); }
  constexpr std::size_t size() const { return chars_.empty() ? 0 : static_cast<std::size_t>(chars_.size() - 1); }
  constexpr bool empty() const { return size() == 0; }
  constexpr std::string_view view() const { return {c_str(), size()}; }
  constexpr operator std::string_view() const { return view(); }

  constexpr bool contains(std::string_view part) const {
    for (std::size_t i = 0; i + part.size() <= size(); ++i) {
      if (view().substr(i, part.size()) == part) return true;
    }
    return false;
  }

  template <std::convertible_to<std::string_view> S>
  constexpr bool operator==(const S& other) const {
    return view() == std::string_view(other);
  }
  constexpr bool operator==(const text& other) const { return view() == other.view(); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const text& t) {
    return out << t.c_str();
  }

 private:
  constexpr void put(std::string_view s) { chars_.append(s.data(), static_cast<int>(s.size())); }
  constexpr void put(char c) { chars_.push_back(c); }

  // std::to_chars is not constexpr in C++20.
  template <std::integral I>
  constexpr void put(I number) {
    auto magnitude = static_cast<unsigned long long>(number);
    if constexpr (std::is_signed_v<I>) {
      if (number < 0) {
        put('-');
        magnitude = 0 - magnitude;
      }
    }
    if (magnitude >= 10) put(magnitude / 10);
    put(static_cast<char>('0' + magnitude % 10));
  }

  small_vector<char> chars_;  // ends in a NUL unless empty
};

}  // namespace conform
