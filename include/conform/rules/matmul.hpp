#pragma once

#include "conform/types/rule.hpp"

#include "conform/types/dim_arithmetic.hpp"

namespace CONFORM_NAMESPACE {
namespace detail {

struct matmul : builtin<matmul> {
  static constexpr std::string_view signature = "matmul(a: E?, b: E?) -> y: E?";
  static constexpr void infer(context& c) {
    const shape_handle a = c.with_rank_at_least(c.input(0), 1);
    const shape_handle b = c.with_rank_at_least(c.input(1), 1);
    const std::optional<int> a_rank = a.rank();
    const std::optional<int> b_rank = b.rank();
    if (!a_rank || !b_rank) return c.set_output(0, c.unknown_shape());

    c.merge(a[-1], b[b_rank == 1 ? 0 : -2]);
    const auto batch = [&](shape_handle s, int rank) { return c.subshape(s, 0, rank > 2 ? rank - 2 : 0); };
    dim_list y;
    if (a_rank > 2 || b_rank > 2) y = c.broadcast(batch(a, *a_rank), batch(b, *b_rank)).dims();
    if (a_rank > 1) y.push_back(a[-2]);
    if (b_rank > 1) y.push_back(b[-1]);
    c.set_output(0, c.make_shape(y));
  }
};

struct broadcast : builtin<broadcast> {
  static constexpr std::string_view signature = "broadcast(inputs...: E?) -> y: E?";
  static constexpr void infer(context& c) {
    // Inputs of known rank must agree among themselves even if another's rank is unknown.
    shape_handle common = c.make_shape({});
    bool ranked = true;
    for (int i = 0; i < c.input_count(); ++i) {
      const bool has_rank = c.input(i).rank().has_value();
      if (has_rank) common = c.broadcast(common, c.input(i));
      ranked = ranked && has_rank;
    }
    c.set_output(0, ranked ? common : c.unknown_shape());
  }
};

}  // namespace detail

namespace ops {

// [...,M,K] x [...,K,N] -> [...,M,N], as NumPy: leading axes broadcast, and a vector loses its axis.
inline constexpr basic_rule<detail::matmul> matmul;

// The common shape of an element-wise op. Only a plain 1 stretches; against a `?` the check waits for run time.
inline constexpr basic_rule<detail::broadcast> broadcast;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
