#pragma once

#include "conform/types/rule.hpp"

#include "conform/layers.hpp"
#include "conform/rules/regroup.hpp"
#include "conform/rules/selection.hpp"

// What Lingvo's translation models share: the batch, the loss and beam search.
// B is the batch, S the source length, T the target length and K the hypotheses for each source.
namespace CONFORM_NAMESPACE::models {

// `test_mdl/encoder/proj/w/var`
inline constexpr layers::name_style lingvo_names{.separator = "/", .suffix = "/var"};

// {src: {ids, paddings} [B,S], tgt: {ids, labels, paddings, weights} [B,T]}
constexpr shape_tree translation_batch(layers::layer_size batch = "B", layers::layer_size source_length = "S",
                                       layers::layer_size target_length = "T") {
  const any_shape source = layers::tensor_of(element_type::i32, {batch, source_length});
  const any_shape target = layers::tensor_of(element_type::i32, {batch, target_length});
  const any_shape weights = target.with_element(element_type::f32);
  return shape_tree::record(
      {{"src", shape_tree::record({{"ids", source}, {"paddings", source.with_element(element_type::f32)}})},
       {"tgt",
        shape_tree::record({{"ids", target}, {"labels", target}, {"paddings", weights}, {"weights", weights}})}});
}

}  // namespace CONFORM_NAMESPACE::models

namespace CONFORM_NAMESPACE::detail {

inline constexpr auto batch_contract = rule<
    "batch(src_ids: int[B,S], src_paddings: [B,S], tgt_ids: int[B,T], tgt_labels: int[B,T], tgt_paddings: [B,T], "
    "tgt_weights: [B,T])">;
inline constexpr auto source_contract = rule<"source(ids: int[B,S], paddings: [B,S])">;

// Gives the source with a copy for each hypothesis.
inline constexpr auto step_contract =
    rule<"step(ids: int[B*K,1], encoded: E[S,B,D], padding: P[S,B]) -> encoded: E[S,B*K,D], padding: P[S,B*K]">;
inline constexpr auto scores_contract =
    rule<"scores(ids: [N,1], padding: [S,B], log_probs: [N,V], atten_probs: [N,S])">;

struct translation_inputs {
  layers::item source;
  layers::item target;

  constexpr translation_inputs(layers::trace& t, layers::item batch) : source(batch["src"]), target(batch["tgt"]) {
    t.call(batch_contract,
           {source["ids"], source["paddings"], target["ids"], target["labels"], target["paddings"], target["weights"]});
  }
};

// softmax_input [T,B,in], the target of a batch -> metrics, per_example
class translation_loss : public layers::layer {
 public:
  constexpr explicit translation_loss(const layers::softmax& output, layers::site where = layers::site::current())
      : layer("loss", {2, 2}, where, "decoder"), softmax_(named("softmax", output)) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    context& c = t.context();
    const shape_handle x = in[0];
    // As (T B), so that labels merged as (B T) would be refused.
    const auto regroup = [&](shape_handle s, int replaced, dim_list leading) {
      leading.append(c.subshape(s, replaced).dims());
      return t.call(ops::regroup, {s}, {leading});
    };
    const auto flatten = [&](shape_handle s) { return regroup(s, 2, {s[0] * s[1]}); };
    const auto unflatten = [&](shape_handle s) { return regroup(s, 1, {x[0], x[1]}); };
    const shape_handle flat = c.with_element(t.run(softmax_, {flatten(x)})[0], element_type::f32);
    const shape_handle labels = flatten(swap_leading_axes(t, in[1]["labels"]));
    const shape_handle per_token =
        unflatten(t.call(ops::cross_entropy.with({.reduction = loss_reduction::none}), {flat, labels}));
    const shape_handle weights = c.with_element(swap_leading_axes(t, in[1]["weights"]), element_type::f32);
    const shape_handle per_sequence =
        t.call(ops::reduce.with({.axes = {0}}), {t.call(ops::broadcast, {per_token, weights})});
    const shape_handle total = t.call(ops::reduce, {per_sequence});
    const shape_handle logits = unflatten(flat);
    return {t.record({{"log_pplx", t.list({total, total})},
                      {"loss", t.list({total, c.with_element(total, element_type::i32)})}}),
            t.record({{"log_probs", logits},
                      {"logits", logits},
                      {"loss", per_sequence},
                      {"per_example_loss", per_token},
                      {"per_sequence_loss", per_sequence}})};
  }

 private:
  layers::softmax softmax_;
};

}  // namespace CONFORM_NAMESPACE::detail

namespace CONFORM_NAMESPACE::models {

// The outputs of an encoder -> {done_hyps, topk_hyps, topk_ids, topk_lens, topk_scores}. A step takes ids [B*K,1] and
// those outputs to {log_probs [B*K,V], atten_probs [B*K,S]}, and its state must keep its nesting.
template <layers::layer_like Step>
class beam_search : public layers::layer {
 public:
  constexpr beam_search(const Step& step, layers::layer_size hypotheses, layers::layer_size max_length,
                        layers::site where = layers::site::current())
      : layer("beam_search", {1, 1}, where, ""), step_(step), hypotheses_(hypotheses), max_length_(max_length) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    using enum element_type;
    context& c = t.context();
    const shape_handle padding = c.with_rank(in[0]["padding"], 2);
    const dim_handle batch = padding[1];
    const dim_handle hypotheses = t.size("hypotheses", hypotheses_);
    const dim_handle length = t.size("max_length", max_length_);
    const dim_handle rows = batch * hypotheses;
    const shape_handle ids = c.make_shape({rows, 1}, i32);
    const auto advance = [&](layers::item state) {
      const layers::trace::stepped next = t.step(step_, {ids, in[0]}, state);
      if (step_.arity().outputs != 1) c.fail(error_kind::input_count, "a step must give 1 output");
      if (!c.failed()) {
        t.call(detail::scores_contract, {ids, padding, next.outputs[0]["log_probs"], next.outputs[0]["atten_probs"]});
      }
      return next.state;
    };
    const layers::item first = advance({});
    if (!length.is_literal(1)) t.require_same_nesting(first, advance(first), "state");
    return {t.record({{"done_hyps", c.make_shape({length, rows}, string)},
                      {"topk_hyps", c.make_shape({batch, hypotheses}, string)},
                      {"topk_ids", c.make_shape({rows, length}, i32)},
                      {"topk_lens", c.make_shape({rows}, i32)},
                      {"topk_scores", c.make_shape({batch, hypotheses}, f32)}})};
  }

 private:
  Step step_;
  layers::layer_size hypotheses_;
  layers::layer_size max_length_;
};

// A batch -> its translations as strings, their scores and lengths, and the targets to compare them with.
template <layers::layer_like Encoder, layers::layer_like Step>
class decode : public layers::layer {
 public:
  constexpr decode(const Encoder& encoder, const beam_search<Step>& search,
                   layers::site where = layers::site::current())
      : layer("decode", {1, 1}, where, ""), encoder_(encoder), search_(search) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    const auto [source, target] = detail::translation_inputs(t, in[0]);
    const layers::item found = t.run(search_, t.run(encoder_, {source["ids"], source["paddings"]}))[0];
    const shape_handle sentences = t.context().make_shape({source["ids"].shape()[0]}, element_type::string);
    return {t.record({{"sources", sentences},
                      {"target_ids", target["ids"]},
                      {"target_labels", target["labels"]},
                      {"target_paddings", target["paddings"]},
                      {"target_weights", target["weights"]},
                      {"targets", sentences},
                      {"topk_decoded", found["topk_hyps"]},
                      {"topk_lens", found["topk_lens"]},
                      {"topk_scores", found["topk_scores"]}})};
  }

 private:
  Encoder encoder_;
  beam_search<Step> search_;
};

}  // namespace CONFORM_NAMESPACE::models
