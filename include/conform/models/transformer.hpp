#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>

#include "conform/models/transformer_blocks.hpp"
#include "conform/models/translation.hpp"

// Lingvo's Transformer for translation. It takes batch-major input and works time-major.
namespace CONFORM_NAMESPACE {
namespace models {

// The defaults are Lingvo's test configuration.
struct transformer_config {
  layers::layer_size source_vocabulary = 32000;
  layers::layer_size target_vocabulary = 32000;
  layers::layer_size width = 4;
  std::int64_t encoder_layer_count = 6;
  std::int64_t decoder_layer_count = 6;
  layers::layer_size encoder_heads = 2;
  layers::layer_size decoder_heads = 2;
  layers::layer_size encoder_feed_forward_width = 5;
  layers::layer_size decoder_feed_forward_width = 8;
  std::int64_t encoder_max_shards = 1;
  std::int64_t decoder_max_shards = 1;
  std::int64_t softmax_shards = 1;
  layers::layer_size hypotheses = 8;
  layers::layer_size max_length = 5;
};

}  // namespace models

namespace detail {

// ids [B,T], encoded [S,B,D], padding [S,B] -> [T,B,D], probabilities over the source [B,T,S]
class transformer_decoder : public layers::layer {
 public:
  constexpr transformer_decoder(const models::transformer_config& config, bool cached,
                                layers::site where = layers::site::current())
      : layer("decoder", {3, 2}, where, "decoder"), config_(config), cached_(cached) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    using layers::select;
    const models::transformer_config& m = config_;
    if (!t.allows_copies("decoder_layer_count", m.decoder_layer_count)) return {};
    const shape_handle x =
        t.run(token_embedding(m.target_vocabulary, m.width, m.decoder_max_shards), {swap_leading_axes(t, in[0])})[0];
    // x, encoded, padding, the probabilities of the layer below -> the same
    const layers::serial block(
        self_attention_block(m.decoder_heads, {.cache = {.enabled = cached_, .max_length = m.max_length}}),
        select({0, 1, 2, 1, 2}, 4),
        attention_block("multihead_atten", select({0, 1, 2}), m.decoder_heads, {.padded = true}), select({0, 2, 3, 1}),
        feed_forward_block(m.decoder_feed_forward_width));
    const shape_handle no_probs = t.context().replace_dim(x, 2, in[1].shape()[0]);
    const layers::data_stack out =
        t.repeat(named("trans_layer_{i}", "layer_{i}", block), m.decoder_layer_count, {x, in[1], in[2], no_probs});
    return {out[0], swap_leading_axes(t, out[3])};
  }

 private:
  models::transformer_config config_;
  bool cached_;
};

}  // namespace detail

namespace models {

// ids [B,S], paddings [B,S] -> {embedded_inputs [S,B,D], encoded [S,B,D], padding [S,B]}
class transformer_encoder : public layers::layer {
 public:
  constexpr explicit transformer_encoder(const transformer_config& config = {},
                                         layers::site where = layers::site::current())
      : layer("encoder", {2, 1}, where, "encoder"), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const transformer_config& m = config_;
    t.call(detail::source_contract, {in[0], in[1]});
    if (!t.allows_copies("encoder_layer_count", m.encoder_layer_count)) return {};
    const shape_handle ids = detail::swap_leading_axes(t, in[0]);
    const shape_handle padding = detail::swap_leading_axes(t, in[1]);
    const layers::item x = t.run(detail::token_embedding(m.source_vocabulary, m.width, m.encoder_max_shards), {ids})[0];
    const auto block = named("trans_{i}", detail::self_attention_layer(m.encoder_heads, m.encoder_feed_forward_width));
    const layers::item encoded = t.repeat(block, m.encoder_layer_count, {x, padding})[0];
    return {t.record({{"embedded_inputs", x}, {"encoded", encoded}, {"padding", padding}})};
  }

 private:
  transformer_config config_;
};

// A `translation_batch` -> {predictions, metrics, per_example}
class transformer : public layers::layer {
 public:
  constexpr explicit transformer(const transformer_config& config = {}, layers::site where = layers::site::current())
      : layer("transformer", {1, 1}, where, "test_mdl"), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const auto [source, target] = detail::translation_inputs(t, in[0]);
    const layers::item encoder = t.run(transformer_encoder(config_, where()), {source["ids"], source["paddings"]})[0];
    const layers::data_stack decoded = t.run(detail::transformer_decoder(config_, false, where()),
                                             {target["ids"], encoder["encoded"], encoder["padding"]});
    const layers::softmax output(config_.target_vocabulary, {.shards = config_.softmax_shards});
    const layers::data_stack loss = t.run(detail::translation_loss(output), {decoded[0], target});
    const layers::item predictions = t.record({{"attention", t.record({{"probs", decoded[1]}})},
                                               {"encoder_outputs", encoder},
                                               {"softmax_input", decoded[0]}});
    return {t.record({{"predictions", predictions}, {"metrics", loss[0]}, {"per_example", loss[1]}})};
  }

 private:
  transformer_config config_;
};

// ids [N,1], the encoder's outputs -> {atten_probs [N,S], log_probs [N,V]}, where N is a multiple of B.
// Its state is {time_step, prefix_states: {layer_i: {key [t,N,D], value [t,N,D]}}}, and t grows up to `max_length`.
class transformer_step : public layers::layer {
 public:
  constexpr explicit transformer_step(const transformer_config& config = {},
                                      layers::site where = layers::site::current())
      : layer("transformer_step", {2, 1}, where, ""), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    context& c = t.context();
    const shape_handle counter = c.make_shape({}, element_type::i32);
    t.require_same(counter, t.state("time_step", counter), "time_step");
    const shape_list tiled = c.call(detail::step_contract, {in[0], in[1]["encoded"], in[1]["padding"]});
    const auto decoder = named("decoder", "prefix_states", detail::transformer_decoder(config_, true, where()));
    const layers::data_stack decoded = t.run(decoder, {in[0], tiled[0], tiled[1]});
    const layers::softmax output(config_.target_vocabulary, {.shards = config_.softmax_shards});
    const shape_handle last = t.call(ops::squeeze.with({.axes = {0}}), {decoded[0]});
    const shape_handle scores = t.run(named("decoder", layers::serial(named("softmax", output))), {last})[0];
    return {t.record({{"atten_probs", t.call(ops::squeeze.with({.axes = {1}}), {decoded[1]})},
                      {"log_probs", c.with_element(scores, element_type::f32)}})};
  }

 private:
  transformer_config config_;
};

constexpr beam_search<transformer_step> transformer_search(const transformer_config& config = {},
                                                           layers::site where = layers::site::current()) {
  return {transformer_step(config, where), config.hypotheses, config.max_length, where};
}

}  // namespace models
}  // namespace CONFORM_NAMESPACE
