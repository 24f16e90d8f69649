#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>
#include <string_view>

#include "conform/layers/combinators.hpp"
#include "conform/layers/dense.hpp"
#include "conform/rules/selection.hpp"

namespace CONFORM_NAMESPACE::layers {

struct expert_options {
  layer_size per_token = 1;  // how many experts the router picks
  std::string_view router = "router";
  dense_options projection = detail::torch_linear;  // of the router
};

// `count` copies of a layer side by side, and a router that scores them for each token: [...,D] -> what one gives.
// They go by the layer's name if that holds `{i}`, and otherwise by their numbers. Which tokens reach an expert
// depends on data, so each is inferred on them all.
template <layer_like Expert>
class mixture_of_experts : public layer {
 public:
  constexpr mixture_of_experts(std::int64_t count, const Expert& expert, expert_options options = {},
                               site where = site::current())
      : layer("mixture_of_experts", {1, 1}, where), expert_(expert), count_(count), options_(options) {}

  constexpr data_stack forward(auto& t, const data_stack& in) const {
    if (!t.allows_copies("count", count_)) return {};
    const data_stack scores = t.run(named(options_.router, dense(count_, options_.projection, where())), in);
    t.context().call(ops::topk, {scores[0]}, {t.size("per_token", options_.per_token)}, "per_token");
    if (expert_.is_numbered()) return t.side_by_side(expert_, count_, in);
    return t.side_by_side(named("{i}", serial<Expert>(expert_, where())), count_, in);
  }

 private:
  Expert expert_;
  std::int64_t count_;
  expert_options options_;
};

}  // namespace CONFORM_NAMESPACE::layers
