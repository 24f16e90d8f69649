#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conform/notation/any_shape.hpp"

namespace CONFORM_NAMESPACE {

struct checkpoint_tensor {
  std::string name;
  any_shape shape;
};

namespace detail {

template <class Shape>
concept shape_or_sizes = std::convertible_to<Shape, any_shape> || size_range<std::remove_cvref_t<Shape>>;

template <class Entry>
concept tensor_record = requires(const Entry& entry) {
  { entry.name } -> std::convertible_to<std::string_view>;
  { entry.shape } -> shape_or_sizes;
};
template <class Entry>
concept tensor_pair = requires(const Entry& entry) {
  { entry.first } -> std::convertible_to<std::string_view>;
  { entry.second } -> shape_or_sizes;
};

}  // namespace detail

// Entries with members `name` and `shape`, or pairs. A shape is one of the library's, or a range of integers.
template <class Range>
concept named_shape_range = requires(const Range& range) {
  requires detail::tensor_record<std::remove_cvref_t<decltype(*std::begin(range))>> ||
               detail::tensor_pair<std::remove_cvref_t<decltype(*std::begin(range))>>;
};

namespace detail {

// Calls `visit(name, shape)` with a string_view and an any_shape.
template <named_shape_range Range>
void each_tensor(const Range& range, const auto& visit) {
  const auto erase = [&]<class Shape>(std::string_view name, const Shape& shape) {
    if constexpr (std::convertible_to<const Shape&, any_shape>) {
      const any_shape& erased = shape;
      visit(name, erased);
    } else {
      visit(name, any_shape(shape));
    }
  };
  for (const auto& entry : range) {
    if constexpr (tensor_record<std::remove_cvref_t<decltype(entry)>>) {
      erase(entry.name, entry.shape);
    } else {
      erase(entry.first, entry.second);
    }
  }
}

template <named_shape_range Range>
std::vector<checkpoint_tensor> collect_tensors(const Range& range) {
  std::vector<checkpoint_tensor> all;
  each_tensor(range, [&](std::string_view name, const any_shape& shape) { all.push_back({std::string(name), shape}); });
  return all;
}

inline diagnostic plain_error(error_kind kind, const auto&... pieces) {
  return {.kind = kind, .note = text::of(pieces...)};
}

inline std::string replaced(std::string_view source, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = 0; (at = source.find(from)) != std::string_view::npos; source.remove_prefix(at + from.size())) {
    out.append(source.substr(0, at)).append(to);
  }
  return out.append(source);
}

// A name from a file, cut to what a message can hold.
inline text shown_name(std::string_view name) {
  constexpr std::size_t longest = 256;
  if (name.empty()) return "the empty name";
  return text::of(name.substr(0, longest), name.size() > longest ? " and so on" : "");
}

// `factor` times the sizes of a shape. Empty if one is unknown or negative, or if the product overflows.
inline std::optional<int64_t> times_elements(int64_t factor, const any_shape& shape) {
  bool fits = shape.is_fully_known();
  for (int axis = 0; axis < shape.rank().value_or(0); ++axis) {
    const int64_t size = shape[axis].value_or(-1);
    if (size == 0) return 0;
    fits = fits && size > 0 && compute(size_op::multiply, factor, size, factor);
  }
  return fits ? std::optional(factor) : std::nullopt;
}

}  // namespace detail
}  // namespace CONFORM_NAMESPACE
