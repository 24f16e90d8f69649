#pragma once

#include "conform/types/rule.hpp"

#include "conform/rules/axes.hpp"

// Rules that join tensors, or cut one into pieces. Negative axes count from the end.
namespace CONFORM_NAMESPACE {

struct concat_options {
  std::int64_t axis = 0;

  constexpr void declare(attributes& a) { a("axis", axis); }
};

struct stack_options {
  std::int64_t axis = 0;  // of the result

  constexpr void declare(attributes& a) { a("axis", axis); }
};

// Set one of `size` and `sizes`.
struct split_options {
  opt::size size{};  // of each piece but the last
  opt::sizes sizes{};
  std::int64_t axis = 0;

  constexpr void declare(attributes& a) {
    a("size", size);
    a("sizes", sizes);
    a("axis", axis);
  }
};

struct chunk_options {
  opt::size chunks{};
  std::int64_t axis = 0;

  constexpr void declare(attributes& a) {
    a.required("chunks", chunks);
    a("axis", axis);
  }
};

namespace detail {

struct concat : builtin<concat> {
  static constexpr std::string_view signature = "concat(inputs...: E?) -> y: E?";
  static constexpr void infer(context& c, const concat_options& o) {
    int ranked = 0;
    while (ranked + 1 < c.input_count() && !c.input(ranked).rank()) ++ranked;
    const std::optional<int> axis = c.axis_index(c.input(ranked), o.axis);
    if (!axis) return c.set_output(0, c.unknown_shape());

    const int rank = c.input(ranked).rank().value_or(0);
    const auto input = [&](int i) { return c.with_rank_between(c.input(i), rank, rank, "all inputs have one rank"); };
    dim_list dims = input(0).dims();
    for (int i = 1; i < c.input_count() && !c.failed(); ++i) {
      const shape_handle next = input(i);
      for (int a = 0; a < rank; ++a) {
        dims[a] = a == axis ? dims[a] + next[a] : c.merge(dims[a], next[a], "only the joined axis may differ");
      }
    }
    c.set_output(0, c.make_shape(dims));
  }
};

struct stack : builtin<stack> {
  static constexpr std::string_view signature = "stack(inputs...: E?) -> y: E?";
  static constexpr void infer(context& c, const stack_options& o) {
    shape_handle common = c.input(0);
    for (int i = 1; i < c.input_count(); ++i) common = c.merge(common, c.input(i));
    c.set_output(0, insert_axis(c, common, o.axis, c.input_count()));
  }
};

// Sets `count` outputs: x with `size` along the axis, and last what is left of it.
constexpr void set_pieces(context& c, std::int64_t axis, dim_handle size, dim_handle count) {
  const shape_handle x = c.input(0);
  const std::optional<std::int64_t> known_count = count.value();
  if (!known_count) return c.set_unknown_outputs();
  if (c.failed() || !c.allows_outputs(*known_count)) return;
  const int full = static_cast<int>(*known_count) - 1;
  if (full == 0) return c.set_output(0, x);
  const shape_handle piece = c.replace_dim(x, axis, size);
  for (int i = 0; i < full; ++i) c.set_output(i, piece);
  c.set_output(full, c.replace_dim(x, axis, size_along(c, x, axis) - full * size));
}

struct split : builtin<split> {
  static constexpr std::string_view signature = "split(x: E?) -> pieces...: E?";
  static constexpr void infer(context& c, const split_options& o) {
    if (o.size.has_value() == o.sizes.has_value()) {
      return c.fail(o.size.has_value() ? error_kind::attribute_value : error_kind::missing_attribute,
                    "exactly one of the attributes size and sizes is required");
    }
    const dim_handle length = size_along(c, c.input(0), o.axis);
    if (o.sizes.has_value()) return by_list(c, o, length);
    const dim_handle size = c.size(o.size);
    c.require_at_least(size, (c.min)(1, length), "only an empty axis splits into pieces of size 0");
    set_pieces(c, o.axis, size, (c.max)(ceil_divide(c, length, (c.max)(size, 1)), 1));
  }

  static constexpr void by_list(context& c, const split_options& o, dim_handle length) {
    const dim_list sizes = checked_sizes(c, "sizes", o.sizes);
    dim_handle total = c.make_dim(0);
    for (const dim_handle size : sizes) total = c.add(total, size);
    c.merge(total, length, "sizes must add up to the whole axis");
    for (int i = 0; i < sizes.size() && !c.failed(); ++i) c.set_output(i, c.replace_dim(c.input(0), o.axis, sizes[i]));
  }
};

struct chunk : builtin<chunk> {
  static constexpr std::string_view signature = "chunk(x: E?) -> pieces...: E?";
  static constexpr void infer(context& c, const chunk_options& o) {
    const dim_handle chunks = c.size(o.chunks);
    c.require_at_least(chunks, 1);
    const dim_handle length = size_along(c, c.input(0), o.axis);
    if ((length % chunks).is_literal(0)) return set_pieces(c, o.axis, length / chunks, chunks);
    // An empty axis gives `chunks` pieces, unlike in `split`.
    if (!is_always_at_least(c, length, 1)) return c.set_unknown_outputs();
    const dim_handle size = ceil_divide(c, length, chunks);
    set_pieces(c, o.axis, size, ceil_divide(c, length, size));
  }
};

}  // namespace detail

namespace ops {

// [B,P,D] and [B,T,D] -> [B,P+T,D] along axis 1. Every other axis must agree.
inline constexpr basic_rule<detail::concat> concat;

// N inputs of one shape -> that shape with a new axis of N.
inline constexpr basic_rule<detail::stack> stack;

// Pieces of one size, the last of which may be smaller, or of the sizes listed. Gives a std::tuple, or any_shapes
// where a run-time size decides how many there are.
inline constexpr basic_rule<detail::split> split;

// As torch.chunk: at most `chunks` pieces, all but the last of one size. [B,3*D] in 3 is [B,D] three times.
inline constexpr basic_rule<detail::chunk> chunk;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
