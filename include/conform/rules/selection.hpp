#pragma once

#include "conform/types/rule.hpp"

#include "conform/rules/axes.hpp"

// Rules that pick or combine elements along axes. Negative axes count from the end.
namespace CONFORM_NAMESPACE {

struct gather_options {
  opt::integer axis{};

  constexpr void declare(attributes& a) { a.required("axis", axis); }
};

struct select_options {
  opt::integer axis{};
  opt::size index{};  // counts from the end if negative

  constexpr void declare(attributes& a) {
    a.required("axis", axis);
    a.required("index", index);
  }
};

struct gather_nd_options {
  std::int64_t batch_dims = 0;  // leading axes that x and indices share

  constexpr void declare(attributes& a) { a("batch_dims", batch_dims); }
};

struct index_select_options {
  opt::integer axis{};

  constexpr void declare(attributes& a) { a.required("axis", axis); }
};

struct topk_options {
  opt::size k{};
  std::int64_t axis = -1;

  constexpr void declare(attributes& a) {
    a.required("k", k);
    a("axis", axis);
  }
};

struct reduce_options {
  opt::integers axes{};  // all if unset
  bool keepdims = false;

  constexpr void declare(attributes& a) {
    a("axes", axes);
    a("keepdims", keepdims);
  }
};

namespace detail {

// Whatever its values, an index that has any is out of range for an empty axis.
constexpr void require_indexable(context& c, dim_handle size, const dim_list& index) {
  if (is_always_at_least(c, size, 1)) return;
  dim_handle needed = c.make_dim(1);
  for (const dim_handle d : index) needed = (c.min)(needed, d);
  c.require_at_least(size, needed, "no index is valid for an empty axis");
}

// Input 1, which holds a position along `axis` for each element of x that it covers.
constexpr shape_handle element_index(context& c, std::int64_t axis, const char* reason) {
  const std::optional<int> rank = c.input(0).rank() ? c.input(0).rank() : c.input(1).rank();
  if (!rank) return c.unknown_shape();
  const shape_handle x = c.with_rank(c.input(0), *rank);
  const shape_handle index = c.with_rank_between(c.input(1), *rank, *rank, "it must have the rank of x");
  const std::optional<int> along = c.axis_index(x, axis);
  for (int i = 0; i < *rank; ++i) {
    if (i != along) c.require_at_most(index[i], x[i], reason);
  }
  if (along) require_indexable(c, x[*along], index.dims());
  return c.make_shape(index.dims());
}

struct gather : builtin<gather> {
  static constexpr std::string_view signature = "gather(x: E?, index: int?) -> y: E?";
  static constexpr void infer(context& c, const gather_options& o) {
    c.set_output(0, element_index(c, *o.axis, "only along the gathered axis may index be longer than x"));
  }
};

struct select : builtin<select> {
  static constexpr std::string_view signature = "select(x: E?) -> y: E?";
  static constexpr void infer(context& c, const select_options& o) {
    const shape_handle x = c.input(0);
    const dim_handle length = size_along(c, x, *o.axis);
    const dim_handle index = c.size(o.index);
    c.require_at_least(length, index + 1, "the index must be in range");
    if (!is_always_at_least(c, index, 0)) c.require_at_least(length, 0 - index, "the index counts back from the end");
    c.set_output(0, remove_axis(c, x, *o.axis));
  }
};

struct gather_nd : builtin<gather_nd> {
  static constexpr std::string_view signature = "gather_nd(x: E?, indices: int?) -> y: E?";
  static constexpr void infer(context& c, const gather_nd_options& o) {
    if (o.batch_dims < 0 || o.batch_dims >= limits::rank) {
      return c.fail(error_kind::attribute_value, "batch_dims must be 0 to ", limits::rank - 1, " but is ",
                    o.batch_dims);
    }
    const int batch = static_cast<int>(o.batch_dims);
    const shape_handle x = c.with_rank_between(c.input(0), batch, limits::rank, "it starts with the batch axes");
    const shape_handle indices =
        c.with_rank_between(c.input(1), batch + 1, limits::rank, "it has any batch axes, and last the coordinates");
    for (int i = 0; i < batch; ++i) c.merge(x[i], indices[i], "it is a batch axis");
    c.require_at_most(indices[-1], x.rank().value_or(limits::rank) - batch,
                      "it holds one coordinate for each axis of x that is indexed");
    const std::optional<std::int64_t> depth = indices[-1].value();
    if (!depth || !x.rank() || c.failed()) return c.set_output(0, c.unknown_shape());
    const shape_handle picks = c.subshape(indices, 0, -1);
    for (int i = 0; i < *depth; ++i) require_indexable(c, x[batch + i], picks.dims());
    c.set_output(0, c.with_element(c.concatenate(picks, c.subshape(x, batch + *depth)), x.element()));
  }
};

struct index_select : builtin<index_select> {
  static constexpr std::string_view signature = "index_select(x: E?, index: int?) -> y: E?";
  static constexpr void infer(context& c, const index_select_options& o) {
    const shape_handle x = c.input(0);
    const dim_handle count = c.with_rank(c.input(1), 1)[0];
    require_indexable(c, size_along(c, x, *o.axis), {count});
    c.set_output(0, c.replace_dim(x, *o.axis, count));
  }
};

struct topk : builtin<topk> {
  static constexpr std::string_view signature = "topk(x: E?) -> values: E?, indices";
  static constexpr void infer(context& c, const topk_options& o) {
    const shape_handle x = c.input(0);
    const dim_handle k = c.size(o.k);
    c.require_at_least(k, 0);
    c.require_at_least(size_along(c, x, o.axis), k);
    const shape_handle values = c.replace_dim(x, o.axis, k);
    const bool is_typed = x.element() != element_type::unspecified;
    c.set_outputs({values, is_typed ? c.with_element(values, element_type::i64) : values});
  }
};

struct reduce : builtin<reduce> {
  static constexpr std::string_view signature = "reduce(x: E?) -> y: E?";
  static constexpr void infer(context& c, const reduce_options& o) {
    if (!o.axes.has_value() && !o.keepdims) return c.set_output(0, c.make_shape({}));
    const shape_handle x = c.input(0);
    const small_vector<int, 8> axes = chosen_axes(c, x, o.axes);
    if (!x.rank()) return c.set_output(0, c.unknown_shape());
    dim_list dims;
    for (int i = 0; i < x.rank(); ++i) {
      if (!axes.contains(i)) {
        dims.push_back(x[i]);
      } else if (o.keepdims) {
        dims.push_back(c.make_dim(1));
      }
    }
    c.set_output(0, c.make_shape(dims));
  }
};

}  // namespace detail

namespace ops {

// As torch.gather: the shape of index, which has the rank of x and is no longer than x off the gathered axis.
inline constexpr basic_rule<detail::gather> gather;

// x without one axis, in which index must lie. A typed call is select.with<{.axis = 0}>()(x, index).
inline constexpr basic_rule<detail::select> select;

// As tf.gather_nd: x [batch...,K axes,rest...] and indices [batch...,picks...,K] -> [batch...,picks...,rest...].
inline constexpr basic_rule<detail::gather_nd> gather_nd;

// x with the length of the vector index along one axis.
inline constexpr basic_rule<detail::index_select> index_select;

// x with k along one axis, which must have at least k, for values and for indices. These are i64 if x has a type.
inline constexpr basic_rule<detail::topk> topk;

// A sum, mean or the like: drops the axes, or with keepdims makes them 1.
inline constexpr basic_rule<detail::reduce> reduce;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
