#pragma once

#include "conform/types/rule.hpp"

#include "conform/engine/regroup.hpp"
#include "conform/rules/reshape.hpp"

namespace CONFORM_NAMESPACE {
namespace detail {

struct regroup : builtin<regroup> {
  static constexpr std::string_view signature = "regroup(x: E?) -> y: E?";
  static constexpr void infer(context& c, const reshape_options& o) {
    const shape_handle x = c.input(0);
    dim_list sizes = element_layout{c, "shape", c.sizes(o.shape), c.element_count(x)}.solve();
    if (!c.failed() && x.rank()) {
      const door e = access::door_of(c);
      regrouper::row target;
      for (const dim_handle size : sizes) target.push_back(e.index(size));
      target = regrouper::run(e, e.operand(x), target);
      for (int i = 0; i < sizes.size(); ++i) sizes[i] = e.dim(target[i]);
    }
    c.set_output(0, c.make_shape(sizes));
  }
};

}  // namespace detail

namespace ops {

// A reshape that only splits and merges axes, and so never scrambles the elements: [B,T,H*E] -> [B,T,H,E], but not
// [B,H,T,E]. An axis that it merges comes out ordered, as (H E). A typed call is regroup(x, shape).
inline constexpr basic_rule<detail::regroup> regroup;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
