#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>

#include "conform/models/transformer_blocks.hpp"
#include "conform/models/translation.hpp"

// Lingvo's Insertion Transformer, which learns to fill in a canvas of tokens sampled from the source and the target.
namespace CONFORM_NAMESPACE {
namespace detail {

struct sample_canvas {
  struct options {
    opt::size kept{};
    opt::size targets{};

    constexpr void declare(attributes& a) {
      a("kept", kept);
      a("targets", targets);
    }
  };

  static constexpr std::string_view signature =
      "sample_canvas(ids: int[B,X], paddings: [B,X]) -> canvas: i32[B,kept], canvas_paddings: f32[B,kept], "
      "target_indices: i32[targets,3], target_weights: f32[targets,1]";

  static constexpr void infer(context& c, const options& o) {
    const dim_handle rows = c.variable("B");
    const dim_handle length = c.variable("X");
    c.require_at_most(c.size(o.kept), length, "a row keeps only tokens that it has");
    c.require_at_least(c.size(o.targets), rows, "each row has a token");
    c.require_at_most(c.size(o.targets), rows * length, "each token is one target");
  }
};

}  // namespace detail

namespace models {

// The sizes of a canvas, which depend on data. Each is a new unknown, unless it is given a name or a number.
struct canvas_sizes {
  layers::layer_size kept = "?";     // the most tokens that a row keeps: 1 to X
  layers::layer_size targets = "?";  // the tokens of all rows: B to B*X
};

// ids [B,X], paddings [B,X] -> {canvas, canvas_indices, canvas_paddings [B,kept], target_indices [targets,3],
// target_weights [targets,1]}
class sample_canvas : public layers::layer {
 public:
  constexpr explicit sample_canvas(canvas_sizes sizes = {}, layers::site where = layers::site::current())
      : layer("sample_canvas", {2, 1}, where), sizes_(sizes) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const shape_list out = t.context().call(basic_rule<detail::sample_canvas>(), {in[0], in[1]},
                                            {t.size("kept", sizes_.kept), t.size("targets", sizes_.targets)});
    return {t.record({{"canvas", out[0]},
                      {"canvas_indices", out[0]},
                      {"canvas_paddings", out[1]},
                      {"target_indices", out[2]},
                      {"target_weights", out[3]}})};
  }

 private:
  canvas_sizes sizes_;
};

// What the loss must satisfy: one weighted term for each target, averaged over as many examples as the canvas has rows.
// `examples` is any vector of that length.
inline constexpr auto insertion_loss =
    rule<"insertion_loss(canvas: int[B,W], target_indices: int[M,3], weighted: E[M], examples: [B]) -> loss: E[]">;

// The defaults are Lingvo's test configuration.
struct insertion_config {
  layers::layer_size vocabulary = 32000;
  layers::layer_size embedding_vocabulary = 64000;  // a multiple of the vocabulary
  layers::layer_size width = 1024;
  std::int64_t layer_count = 6;
  layers::layer_size heads = 8;
  layers::layer_size feed_forward_width = 4096;
  std::int64_t max_shards = 16;
  std::int64_t softmax_shards = 8;

  // Named, so that the outputs show which of them they share.
  canvas_sizes source{"Cs", "Ms"};
  canvas_sizes target{"Ct", "Mt"};
};

// A `translation_batch` -> {predictions, metrics, per_example}. The canvas is Cs+Ct wide and has Ms+Mt targets.
class insertion : public layers::layer {
 public:
  constexpr explicit insertion(const insertion_config& config = {}, layers::site where = layers::site::current())
      : layer("insertion", {1, 1}, where, "insertion"), config_(config) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const layers::item canvas = joined_canvas(t, detail::translation_inputs(t, in[0]));
    const layers::data_stack decoded = decode_canvas(t, canvas);
    const shape_handle logits = t.context().with_element(decoded[1], element_type::f32);
    const shape_handle loss = loss_of(t, logits, canvas);
    return {t.record({{"predictions", t.record({{"outputs", decoded[0]}, {"tgt", canvas}})},
                      {"metrics", t.record({{"loss", t.list({loss, loss})}})},
                      {"per_example", t.record({{"log_probs", logits}, {"logits", logits}})}})};
  }

 private:
  constexpr layers::item joined_canvas(layers::trace& t, const detail::translation_inputs& batch) const {
    const auto sample = [&](std::string_view name, canvas_sizes sizes, layers::item side) {
      return t.run(named(name, sample_canvas(sizes, where())), {side["ids"], side["paddings"]})[0];
    };
    const layers::item source = sample("source_canvas", config_.source, batch.source);
    const layers::item target = sample("target_canvas", config_.target, batch.target);
    const auto join = [&](std::string_view key, int axis) {
      return t.run(layers::concatenate(axis), {source[key], target[key]})[0];
    };
    return t.record({{"ids", join("canvas", 1)},
                     {"paddings", join("canvas_paddings", 1)},
                     {"target_indices", join("target_indices", 0)},
                     {"target_weights", join("target_weights", 0)}});
  }

  // outputs [W,B,D], logits [W,B,V]
  constexpr layers::data_stack decode_canvas(layers::trace& t, layers::item canvas) const {
    using namespace layers;
    const insertion_config& m = config_;
    const dim_handle vocabulary = t.size("vocabulary", m.vocabulary);
    t.divide("embedding_vocabulary", t.size("embedding_vocabulary", m.embedding_vocabulary), "vocabulary", vocabulary);
    t.allows_copies("layer_count", m.layer_count);
    const serial decoder(
        detail::token_embedding(m.embedding_vocabulary, m.width, m.max_shards),
        repeat(m.layer_count, named("trans_layer_{i}", detail::self_attention_layer(m.heads, m.feed_forward_width))),
        layers::select({0}, 2), branch(serial(), named("softmax", softmax(vocabulary, {.shards = m.softmax_shards}))));
    return t.run(named("decoder", decoder),
                 {detail::swap_leading_axes(t, canvas["ids"]), detail::swap_leading_axes(t, canvas["paddings"])});
  }

  static constexpr shape_handle loss_of(layers::trace& t, shape_handle log_probs, layers::item canvas) {
    const shape_handle batch_major = detail::swap_leading_axes(t, log_probs);
    const shape_handle gathered = t.call(ops::gather_nd, {batch_major, canvas["target_indices"]});
    const shape_handle weights = t.call(ops::squeeze.with({.axes = {1}}), {canvas["target_weights"]});
    const shape_handle weighted = t.call(ops::broadcast, {gathered, weights});
    return t.call(insertion_loss,
                  {canvas["ids"], canvas["target_indices"], weighted, t.context().make_shape({batch_major[0]})});
  }

  insertion_config config_;
};

}  // namespace models
}  // namespace CONFORM_NAMESPACE
