#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>
#include <string_view>

#include "conform/layers.hpp"

namespace CONFORM_NAMESPACE::models {

// The defaults are those of T5-small. Version 1.1 and Flan-T5 are gated and not tied.
struct t5_config {
  layers::layer_size vocabulary = 32128;
  layers::layer_size width = 512;
  layers::layer_size feed_forward_width = 2048;
  std::int64_t encoder_layer_count = 6;
  std::int64_t decoder_layer_count = 6;
  layers::layer_size heads = 8;
  layers::layer_size head_width = 64;
  layers::layer_size buckets = 32;  // of relative positions
  bool gated = false;
  bool tied = true;  // the logits use the embedding's table, so there is no lm_head
  element_type element = element_type::f32;
  layers::cache_options cache{};  // of the decoder's self-attention
};

// Source ids [B,S], their mask [B,S] and target ids [B,T] -> logits [B,T,V], with the parameter names of Hugging Face's
// T5ForConditionalGeneration.
class t5 : public layers::layer {
 public:
  constexpr explicit t5(const t5_config& config = {}, layers::site where = layers::site::current())
      : layer("t5", {3, 1}, where, ""), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    using namespace layers;
    const t5_config& m = config_;
    const rms_norm norm({.scale = "weight"});
    const auto sublayer = [&](std::string_view number, const auto& body) {
      return named(number, residual(named("layer_norm", norm), body));
    };
    const auto attention = [&](std::string_view name, grouped_query_options options) {
      options.head_width = m.head_width;
      options.names = {"q", "k", "v", "o"};
      return named(name, grouped_query_attention(m.heads, m.heads, options));
    };
    const auto mlp = named("DenseReluDense", feed_forward(m.feed_forward_width, {.up = m.gated ? "wi_1" : "wi",
                                                                                 .down = "wo",
                                                                                 .gate = m.gated ? "wi_0" : "",
                                                                                 .projections = detail::torch_linear}));
    // The bias belongs to the first block, and the others use it too.
    const auto stack = [&](std::int64_t count, const cache_options& cache, const auto& block) {
      const relative_position_bias bias(m.buckets, m.heads, {.cache = cache});
      return serial(branch(serial(), named("block.0.layer.0.SelfAttention.relative_attention_bias", "bias", bias)),
                    named("block.{i}", repeat(count, block)), named("final_layer_norm", norm), layers::select({0}, 2));
    };

    // A block leaves the items under x as it found them: the bias, then in the decoder the source, then the mask.
    const serial encoder_block(layers::select({0, 2, 1, 1, 2}),
                               sublayer("layer.0", attention("SelfAttention", {.masked = true, .biased = true})),
                               sublayer("layer.1", mlp));
    const serial decoder_block(layers::select({0, 1, 2, 3, 1, 2, 3}),
                               sublayer("layer.0", attention("SelfAttention", {.cache = m.cache, .biased = true})),
                               sublayer("layer.1", attention("EncDecAttention", {.cross = true, .masked = true})),
                               sublayer("layer.2", mlp));
    const auto embed = named("shared", embedding(m.vocabulary, m.width, {.weight = "weight"}));
    const from_rule key_mask(rule<"key_mask(mask: [B,S]) -> [B,1,1,S]">);
    const serial whole(parallel(embed, key_mask, embed),
                       named("encoder", stack(m.encoder_layer_count, {}, encoder_block)), layers::select({2, 0, 1}),
                       named("decoder", stack(m.decoder_layer_count, m.cache, decoder_block)), layers::select({0}, 3),
                       named(m.tied ? "shared" : "lm_head", dense(m.vocabulary, detail::torch_linear)));
    context& c = t.context();
    return with_precision({m.element, m.element}, whole)
        .forward(t, {c.with_rank(in[0], 2), in[1], c.with_rank(in[2], 2)});
  }

 private:
  t5_config config_;
};

}  // namespace CONFORM_NAMESPACE::models
