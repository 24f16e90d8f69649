#pragma once

#include "conform/types/report.hpp"

#include <boost/mp11/list.hpp>
#include <cstddef>
#include <tuple>
#include <utility>

#include "conform/types/plan.hpp"
#include "conform/types/shape.hpp"

// From a plan's tables to types.
namespace conform {
namespace detail {

template <const auto& Plan, int Dim>
inline constexpr fixed_string<std::size_t{Plan.dims[Dim].length + 1}> symbol_of{Plan.symbol(Dim)};

// Member aliases, so that a fixed or dynamic size instantiates nothing of its own for each plan.
template <dim_kind Kind>
struct lift_dim {
  template <const auto& Plan, int Dim>
  using type = static_dim<Plan.dims[Dim].size>;
};
template <>
struct lift_dim<dim_kind::dynamic> {
  template <const auto&, int>
  using type = dynamic_dim;
};
template <>
struct lift_dim<dim_kind::named> {
  template <const auto& Plan, int Dim>
  using type = named_dim<symbol_of<Plan, Dim>>;
};
template <>
struct lift_dim<dim_kind::named_fixed> {
  template <const auto& Plan, int Dim>
  using type = named_dim<symbol_of<Plan, Dim>, Plan.dims[Dim].size>;
};
template <>
struct lift_dim<dim_kind::expression> {
  template <const auto& Plan, int Dim>
  using type = expr_dim<symbol_of<Plan, Dim>>;
};

template <>
struct lift_dim<dim_kind::ordered> {
  template <const auto& Plan, int Dim>
  using type = ordered_dim<symbol_of<Plan, Dim>>;
};
template <>
struct lift_dim<dim_kind::ordered_fixed> {
  template <const auto& Plan, int Dim>
  using type = ordered_dim<symbol_of<Plan, Dim>, Plan.dims[Dim].size>;
};
template <>
struct lift_dim<dim_kind::bounded> {
  template <const auto& Plan, int Dim>
  using type = bounded_dim<symbol_of<Plan, Dim>, Plan.dims[Dim].size>;
};

template <element_type Element>
struct lift_element {
  template <class Shape>
  using type = tensor_spec<Element, Shape>;
};
template <>
struct lift_element<element_type::unspecified> {
  template <class Shape>
  using type = Shape;
};

template <element_type Element, class Shape>
using with_element_t = typename lift_element<Element>::template type<Shape>;

template <const plan& Plan, int Output,
          class Axes = std::make_integer_sequence<int, (Plan.outputs[Output].rank < 0 ? 0 : Plan.outputs[Output].rank)>>
struct lift_shape;

template <const plan& Plan, int Output, int... Axis>
struct lift_shape<Plan, Output, std::integer_sequence<int, Axis...>> {
  static constexpr int first = Plan.outputs[Output].first_dim;
  using ranked = shape<typename lift_dim<Plan.dims[first + Axis].kind>::template type<Plan, first + Axis>...>;
  using type = with_element_t<Plan.outputs[Output].element,
                              std::conditional_t<(Plan.outputs[Output].rank < 0), any_shape, ranked>>;
};

template <const plan& Plan, int Output>
using lift_t = typename lift_shape<Plan, Plan.outputs[Output].same_as>::type;

template <fixed_string Text, bool IsDim>
struct parsed {
  static constexpr int read(engine& e) {
    scanner in(Text.view(), IsDim ? "the size" : "the shape");
    int shape = -1;
    if constexpr (IsDim) {
      shape = add_unchecked_shape(e, {read_size(e, in)}, {});
    } else {
      shape = read_shape(e, in);
    }
    if (!e.failed) in.expect_end();
    scanned(e, in);
    admit(e, shape, -1);
    return shape;
  }

  static constexpr text words() {
    engine e;
    read(e);
    return e.failure.get()->message();
  }

  static constexpr plan lift() {
    engine e;
    const int shape = read(e);
    return planner::of_shape(e, shape);
  }
  static constexpr plan lifted = lift();
};

// A shape of a few bare numbers, names and `?`. Most are, and their types need neither a context nor a whole plan.
struct simple_shape {
  static constexpr int most_axes = 8;

  int rank = -1;  // for any other shape
  element_type element{};
  const char* chars = nullptr;
  plan::output_dim dims[most_axes]{};

  constexpr std::string_view symbol(int dim) const {
    return {chars + dims[dim].first_char, static_cast<std::size_t>(dims[dim].length)};
  }
};

constexpr simple_shape read_simple_shape(const char* chars, std::size_t length) {
  scanner in({chars, length}, {});
  shape_parser parser(in);
  const shape_syntax shape = parser.shape();
  if (in.failed() || !in.done() || shape.kind != shape_syntax::ranked) return {};
  if (parser.tokens.size() != shape.count || shape.count > simple_shape::most_axes) return {};
  simple_shape out{shape.count, shape.element, chars};
  for (int i = 0; i < shape.count; ++i) {
    if (parser.sizes[i].pinned >= 0 || parser.sizes[i].bound >= 0) return {};
    const size_token& token = parser.tokens[i];
    const dim_kind held = token.kind == token_kind::name ? dim_kind::named : dim_kind::dynamic;
    out.dims[i] = {token.kind == token_kind::number ? dim_kind::fixed : held, token.position, token.length,
                   token.value};
  }
  return out;
}

template <fixed_string Text>
inline constexpr simple_shape simple_of = read_simple_shape(Text.chars, sizeof Text.chars - 1);

// `Axes` counts to the rank of a simple shape, and is empty for any other.
template <fixed_string Text, bool IsDim,
          class Axes = std::make_integer_sequence<int, IsDim ? 0 : simple_of<Text>.rank + 1>>
struct type_of_text : lift_shape<parsed<Text, IsDim>::lifted, 0> {};

template <fixed_string Text, int... Axis>
struct type_of_text<Text, false, std::integer_sequence<int, 0, Axis...>> {
  using type = with_element_t<
      simple_of<Text>.element,
      shape<typename lift_dim<simple_of<Text>.dims[Axis - 1].kind>::template type<simple_of<Text>, Axis - 1>...>>;
};

template <fixed_string Text, bool IsDim>
  requires(!parsed<Text, IsDim>::lifted.refuted && parsed<Text, IsDim>::lifted.output_count == 0)
struct type_of_text<Text, IsDim, std::integer_sequence<int>> {
  using type = absent;
};

template <fixed_string Text, bool IsDim>
  requires(parsed<Text, IsDim>::lifted.refuted)
struct type_of_text<Text, IsDim, std::integer_sequence<int>> {
  static_assert(shape_mistake<words_of<parsed<Text, IsDim>>>::reported);
  using type = shape<dynamic_dim>;
};

}  // namespace detail

// The type that a text names: a `shape`, an `any_shape`, a `tensor_spec` or `absent`.
template <fixed_string Text>
using shape_t = typename detail::type_of_text<Text, false>::type;

// The dimension type that a text names. Equal expressions give one type.
template <fixed_string Text>
using dim_t = boost::mp11::mp_front<typename detail::type_of_text<Text, true>::type>;

// dim<"T">(steps), dim<"B=32">(), dim<128>(), dim(rows)
template <fixed_string Text, detail::integer I>
  requires(!dim_t<Text>::is_static)
constexpr dim_t<Text> dim(I size, std::source_location where = std::source_location::current()) {
  return dim_t<Text>(size, where);
}
template <fixed_string Text>
  requires(dim_t<Text>::is_static)
constexpr dim_t<Text> dim() {
  return {};
}
template <std::int64_t Size>
constexpr static_dim<Size> dim() {
  return {};
}
template <detail::integer I>
constexpr dynamic_dim dim(I size, std::source_location where = std::source_location::current()) {
  return dynamic_dim(size, where);
}

namespace detail {

// Not a lambda, in which Clang 19 checks a nested requirement too early.
template <size_value Size>
constexpr auto held_part([[maybe_unused]] const Size& size) {
  if constexpr (requires { requires Size::is_static; }) {
    return std::tuple<>();
  } else {
    return std::tuple(size_of(size));
  }
}

}  // namespace detail

namespace detail {

constexpr int64_t most_elements(const argument_descriptor& type) {
  solver e;
  form product = e.pool.number(1);
  for (int i = 0; i < type.count; ++i) {
    const dim_descriptor& axis = type.dims[i];
    const int dim = axis.size >= 0        ? e.constant(axis.size)
                    : axis.symbol.empty() ? e.unknown()
                                          : lower_size(e, axis.symbol);
    if (axis.size < -1) assume_bound(e, dim, axis.bound());
    product = e.pool.multiply(product, e.form_of(e.root(dim)));
  }
  return type.kind == argument_kind::shape ? e.most_of(product) : -1;
}

}  // namespace detail

// The length of a buffer that holds any shape of this type. Each size must be fixed, or follow from bounded names.
template <shape_like Shape>
  requires(detail::most_elements(detail::describe<Shape>::argument) >= 0)
inline constexpr std::size_t max_elements = detail::most_elements(detail::describe<Shape>::argument);

// The shape with these dimensions. An integer gives a `dynamic_dim`.
template <detail::size_value... Sizes>
constexpr auto shape_from(const Sizes&... sizes) {
  using made = shape<std::conditional_t<detail::integer<Sizes>, dynamic_dim, Sizes>...>;
  return std::make_from_tuple<made>(std::tuple_cat(detail::held_part(sizes)...));
}

}  // namespace conform
