#pragma once

#include <string>
#include <tuple>

#include "conform/types/shape.hpp"

namespace CONFORM_NAMESPACE {
namespace detail {

template <class T>
concept printable_shape = std::same_as<T, absent> || dimension<T> || requires(const T& x) {
  { x.to_text() } -> std::same_as<text>;
};

template <printable_shape T>
constexpr text text_of(const T& x) {
  if constexpr (std::same_as<T, absent>) {
    return "-";
  } else if constexpr (dimension<T>) {
    return size_text(describe<T>::dim.symbol, true, x.value());
  } else {
    return x.to_text();
  }
}

template <class T>
concept formattable = printable_shape<T> || std::same_as<T, text> || std::same_as<T, diagnostic>;

// What the formatters print.
template <formattable T>
constexpr text formatted(const T& x) {
  if constexpr (std::same_as<T, diagnostic>) {
    return x.message();
  } else if constexpr (printable_shape<T>) {
    return text_of(x);
  } else {
    return x;
  }
}

}  // namespace detail

// A dimension, a shape or a rule's outputs in the notation, without spaces: `[2,?,B];[4]`.
// A name that holds a size prints with it, as `B=32`.
template <detail::printable_shape T>
std::string to_string(const T& x) {
  return std::string(detail::text_of(x));
}

template <detail::printable_shape... Shapes>
std::string to_string(const std::tuple<Shapes...>& outputs) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    text all;
    (all.append(Index > 0 ? ";" : "", detail::text_of(std::get<Index>(outputs))), ...);
    return std::string(all);
  }(std::index_sequence_for<Shapes...>());
}

}  // namespace CONFORM_NAMESPACE
