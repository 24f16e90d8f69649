#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>

#include "conform/layers.hpp"

namespace CONFORM_NAMESPACE::detail {

// Llama with any feed-forward layer, which must have a name.
constexpr layers::data_stack run_llama(layers::trace& t, const layers::data_stack& in, const auto& m, const auto& mlp) {
  using namespace layers;
  const layers::rms_norm norm({.scale = "weight"});
  const grouped_query_attention attention(m.heads, m.kv_heads,
                                          {.head_width = m.head_width, .rotary = true, .cache = m.cache});
  const serial block(residual(named("input_layernorm", norm), named("self_attn", attention)),
                     residual(named("post_attention_layernorm", norm), mlp));
  const serial trunk(named("embed_tokens", layers::embedding(m.vocabulary, m.width, {.weight = "weight"})),
                     named("layers", repeat(m.layer_count, named("{i}", block))), named("norm", norm));
  const serial head(named(m.tied ? "embed_tokens" : "lm_head", dense(m.vocabulary, torch_linear)));
  const serial whole(named("model", trunk), named(m.tied ? "model" : "", head));
  return with_precision({m.element, m.element}, whole).forward(t, {t.context().with_rank(in[0], 2)});
}

}  // namespace CONFORM_NAMESPACE::detail

namespace CONFORM_NAMESPACE::models {

// The defaults are those of Llama-3-8B.
struct llama_config {
  layers::layer_size vocabulary = 128256;
  layers::layer_size width = 4096;
  layers::layer_size feed_forward_width = 14336;
  std::int64_t layer_count = 32;
  layers::layer_size heads = 32;
  layers::layer_size kv_heads = 8;
  layers::layer_size head_width{};  // the width over the heads if unset
  bool tied = false;                // the logits use the embedding's table, so there is no lm_head
  element_type element = element_type::bf16;
  layers::cache_options cache{};
};

// ids [B,T] -> logits [B,T,V], with the parameter names of Hugging Face's LlamaForCausalLM.
// Its cache is the state model.layers.{i}.self_attn.{key,value}, each [B,kv_heads,S,head_width].
class llama : public layers::layer {
 public:
  constexpr explicit llama(const llama_config& config = {}, layers::site where = layers::site::current())
      : layer("llama", {1, 1}, where, ""), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const layers::feed_forward mlp(
        config_.feed_forward_width,
        {.up = "up_proj", .down = "down_proj", .gate = "gate_proj", .projections = detail::torch_linear});
    return detail::run_llama(t, in, config_, layers::named("mlp", mlp));
  }

 private:
  llama_config config_;
};

}  // namespace CONFORM_NAMESPACE::models
