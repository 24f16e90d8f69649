#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>

#include "conform/models/llama.hpp"

namespace CONFORM_NAMESPACE::models {

// The defaults are those of Mixtral-8x7B.
struct mixtral_config {
  layers::layer_size vocabulary = 32000;
  layers::layer_size width = 4096;
  layers::layer_size feed_forward_width = 14336;
  std::int64_t layer_count = 32;
  layers::layer_size heads = 32;
  layers::layer_size kv_heads = 8;
  layers::layer_size head_width{};  // the width over the heads if unset
  std::int64_t expert_count = 8;
  layers::layer_size experts_per_token = 2;
  bool tied = false;
  element_type element = element_type::bf16;
  layers::cache_options cache{};
};

// Llama with experts in place of each feed-forward layer, and the parameter names of Mixtral's Hugging Face checkpoint.
class mixtral : public layers::layer {
 public:
  constexpr explicit mixtral(const mixtral_config& config = {}, layers::site where = layers::site::current())
      : layer("mixtral", {1, 1}, where, ""), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    using namespace layers;
    const feed_forward expert(config_.feed_forward_width,
                              {.up = "w3", .down = "w2", .gate = "w1", .projections = detail::torch_linear});
    const mixture_of_experts experts(config_.expert_count, named("experts.{i}", expert),
                                     {.per_token = config_.experts_per_token, .router = "gate"});
    return detail::run_llama(t, in, config_, named("block_sparse_moe", experts));
  }

 private:
  mixtral_config config_;
};

}  // namespace CONFORM_NAMESPACE::models
