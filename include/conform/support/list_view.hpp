#pragma once

#include <concepts>
#include <initializer_list>
#include <string_view>  // declares the two traits below, at a fraction of the cost of <ranges>

#include "conform/support/build_mode.hpp"

namespace CONFORM_NAMESPACE {

// A parameter that takes braces or a contiguous range. It refers to the items, as std::span would.
template <class T>
class list_view {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr list_view() = default;
  constexpr list_view(std::initializer_list<T> items) : list_view(items.begin(), static_cast<int>(items.size()), 0) {}
  template <class Range>
    requires requires(const Range& items) {
      { std::data(items) } -> std::convertible_to<const T*>;
    }
  constexpr list_view(const Range& items) : list_view(std::data(items), static_cast<int>(std::size(items)), 0) {}

  constexpr int size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }
  constexpr const T* data() const { return first_; }
  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + count_; }
  constexpr const T& operator[](int i) const { return first_[i]; }

 private:
  constexpr list_view(const T* first, int count, int) : first_(first), count_(count) {}

  const T* first_ = nullptr;
  int count_ = 0;
};

}  // namespace CONFORM_NAMESPACE

template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<conform::list_view<T>> = true;
template <class T>
inline constexpr bool std::ranges::enable_view<conform::list_view<T>> = true;
