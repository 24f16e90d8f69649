#pragma once

#include "conform/types/rule.hpp"

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <source_location>
#include <string_view>

#include "conform/layers/item.hpp"
#include "conform/types/dim.hpp"

namespace CONFORM_NAMESPACE::limits {

inline constexpr int copies = 65536;        // of a repeated layer, or shards of a parameter
inline constexpr int layer_runs = 1 << 21;  // in one trace
inline constexpr int parameters = 1 << 21;  // tensors of one model

}  // namespace CONFORM_NAMESPACE::limits

namespace CONFORM_NAMESPACE::layers {

// A size that a layer is built with: `64`, `"D"`, `"4*D"`, `"?"`, a number read at run time, or a dimension.
// Read it with `trace::size`. Like every text that a layer holds, an expression must outlive the layer.
class layer_size {
 public:
  constexpr layer_size() = default;
  template <detail::integer Int>
  constexpr layer_size(Int number) : number_(detail::as_size(number)), has_number_(true) {}
  constexpr layer_size(const char* expression) : expression_(expression) {}
  constexpr layer_size(std::string_view expression) : expression_(expression) {}
  template <dimension Dim>
  constexpr layer_size(Dim dim)
      : expression_(detail::describe<Dim>::dim.symbol), number_(dim.value()), has_number_(true) {}

  // Inside `forward`, for the layers that it builds.
  constexpr layer_size(dim_handle handle) : handle_(handle), has_handle_(true) {}

  constexpr bool has_value() const { return has_number_ || has_handle_ || !expression_.empty(); }

 private:
  friend trace;
  friend constexpr any_shape tensor_of(element_type element, std::initializer_list<layer_size> sizes);

  std::string_view expression_;
  dim_handle handle_;
  std::int64_t number_ = 0;
  bool has_number_ = false;
  bool has_handle_ = false;
};

// A shape for `pseudo_call` whose sizes need not be numbers: `tensor_of(element_type::f32, {"B", 64})`.
constexpr any_shape tensor_of(element_type element, std::initializer_list<layer_size> sizes) {
  any_shape out = any_shape::scalar(element);
  for (const layer_size& size : sizes) {
    out.push_back(size.has_number_ ? std::optional(size.number_) : std::nullopt, size.expression_);
  }
  return out;
}

// How many items a layer takes from the stack, and how many it puts back.
struct arity {
  int inputs = 1;
  int outputs = 1;

  friend constexpr bool operator==(arity, arity) = default;
};

// The last parameter of a layer's constructor, which defaults to `site::current()`.
using site = std::source_location;

// The base of every layer:
//
//   struct gate : layer {
//     constexpr explicit gate(site where = site::current()) : layer("gate", {1, 1}, where) {}
//     constexpr data_stack forward(trace& t, const data_stack& in) const;
//   };
class layer {
 public:
  constexpr std::string_view kind() const { return kind_; }
  constexpr layers::arity arity() const { return arity_; }
  constexpr site where() const { return where_; }

  // Whether its name holds `{i}`.
  constexpr bool is_numbered() const { return numbered_; }

  constexpr void set_name(std::string_view name, std::string_view state_name) {
    name_ = name;
    state_name_ = state_name;
    has_name_ = true;
    numbered_ = name.find("{i}") != std::string_view::npos;
  }

 protected:
  // Until it is given a name, a layer goes by its kind and a number: `dense_0`.
  constexpr layer(std::string_view kind, layers::arity items, site where)
      : kind_(kind), arity_(possible(items)), where_(where) {}

  // A combinator passes "", and so adds nothing to the names of the parameters inside it.
  constexpr layer(std::string_view kind, layers::arity items, site where, std::string_view name)
      : kind_(kind), name_(name), state_name_(name), arity_(possible(items)), where_(where), has_name_(true) {}

 private:
  friend trace;

  // A constructor cannot report, so an impossible count becomes the nearest, which the first call then fails on.
  static constexpr layers::arity possible(layers::arity items) {
    const auto clamp = [](int count) { return count < 0 ? 0 : (count < limits::outputs ? count : limits::outputs); };
    return {clamp(items.inputs), clamp(items.outputs)};
  }

  std::string_view kind_;
  std::string_view name_;
  std::string_view state_name_;
  layers::arity arity_;
  site where_;
  bool has_name_ = false;
  bool numbered_ = false;
};

template <class L>
concept layer_like = std::derived_from<L, layer> && requires(const L& l, trace& t, const data_stack& inputs) {
  { l.forward(t, inputs) } -> std::same_as<data_stack>;
};

// The layer under a name, in which `{i}` is the number of the copy. Layers with the same full name share their
// parameters, and an empty name adds nothing to the names inside.
template <layer_like Layer>
constexpr Layer named(std::string_view name, Layer l) {
  l.set_name(name, name);
  return l;
}

// The same, with another name for its part of the state.
template <layer_like Layer>
constexpr Layer named(std::string_view name, std::string_view state_name, Layer l) {
  l.set_name(name, state_name);
  return l;
}

}  // namespace CONFORM_NAMESPACE::layers
