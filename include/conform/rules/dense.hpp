#pragma once

#include "conform/types/rule.hpp"

#include "conform/types/dim_arithmetic.hpp"

// The ops that treat every position alike, as in torch.nn.functional.
namespace CONFORM_NAMESPACE {

// A typed call may instead pass a shape after the three inputs.
struct layer_norm_options {
  opt::sizes normalized_shape{};

  constexpr void declare(attributes& a) { a.required("normalized_shape", normalized_shape); }
};

enum class loss_reduction : unsigned char { mean, sum, none };

struct cross_entropy_options {
  bool probabilities = false;  // the target holds one for each class, not the index of a class
  loss_reduction reduction = loss_reduction::mean;

  constexpr void declare(attributes& a) {
    a("probabilities", probabilities);
    a.choice("reduction", reduction, {"mean", "sum", "none"});
  }
};

namespace detail {

struct linear : builtin<linear> {
  static constexpr std::string_view signature = "linear(x: E?, weight: E?, bias?: E?) -> y: E?";

  static constexpr void infer(context& c) {
    const shape_handle x = c.with_rank_at_least(c.input(0), 1);
    const shape_handle weight = c.with_rank_between(c.input(1), 1, 2);
    const shape_handle bias = c.input(2);
    if (bias && !weight.rank() && c.with_rank_at_most(bias, 1).rank()) c.with_rank(weight, bias.dims().size() + 1);
    c.merge(x[-1], weight[-1]);
    const shape_handle features = c.subshape(weight, 0, -1);
    if (features.rank()) c.expect(bias, features.dims());
    c.set_output(0, c.concatenate(c.subshape(x, 0, -1), features));
  }
};

struct embedding : builtin<embedding> {
  static constexpr std::string_view signature =
      "embedding(indices: int[...batch], weight: E[rows,width]) -> y: E[...batch,width]";
};

struct layer_norm : builtin<layer_norm> {
  static constexpr std::string_view signature = "layer_norm(x: E?, weight?: E?, bias?: E?) -> y: E?";

  static constexpr void infer(context& c, const layer_norm_options& o) {
    dim_list tail = c.sizes(o.normalized_shape);
    if (tail.empty()) return c.fail(error_kind::attribute_value, "normalized_shape must have at least 1 item");
    const shape_handle x = c.with_rank_between(c.input(0), tail.size(), limits::rank, "it ends in normalized_shape");
    if (c.failed()) return;
    for (int i = 0; i < tail.size(); ++i) {
      c.require_at_least(c.let(text::of("normalized_shape[", i, ']'), tail[i]), 0);
      tail[i] = c.merge(tail[i], x[i - tail.size()]);
    }
    for (int i = 1; i < c.input_count(); ++i) c.expect(c.input(i), tail);
    c.set_output(0, x);
  }
};

struct cross_entropy : builtin<cross_entropy> {
  static constexpr std::string_view signature = "cross_entropy(logits: E?, target, weight?: E?) -> loss: E?";

  static constexpr void infer(context& c, const cross_entropy_options& o) {
    const shape_handle logits = c.with_rank_at_least(c.input(0), 1);
    const shape_handle target = c.input(1);
    if (o.probabilities) {
      c.merge(logits, target);
    } else {
      c.require_integer_element(target);
      if (!logits.rank() && target.rank()) c.with_rank(logits, target.dims().size() + 1);
    }
    dim_list positions = logits.dims();
    const int class_axis = positions.size() > 1 ? 1 : 0;
    c.expect(c.input(2), {logits[class_axis]});
    if (!positions.empty()) positions.erase(class_axis);
    if (!o.probabilities && logits.rank()) {
      c.with_rank_between(target, positions.size(), positions.size(), "it has the axes of logits without the classes");
      c.expect(target, positions);
    }
    if (o.reduction != loss_reduction::none) return c.set_output(0, c.make_shape({}));
    c.set_output(0, logits.rank() ? c.make_shape(positions) : c.unknown_shape());
  }
};

}  // namespace detail

namespace ops {

// x [...,I], weight [O,I], bias [O] -> [...,O]. A weight [I] takes a scalar bias and gives [...].
// The bias never broadcasts.
inline constexpr basic_rule<detail::linear> linear;

// Integer indices [...], weight [rows,width] -> [...,width].
inline constexpr basic_rule<detail::embedding> embedding;

// x must end in normalized_shape, which is also the shape of weight and bias. Gives x.
inline constexpr basic_rule<detail::layer_norm> layer_norm;

// logits [C] or [N,C,...], target [] or [N,...], weight [C] -> a scalar, or [N,...] without a reduction.
// With `probabilities` the target has the shape and element type of the logits.
inline constexpr basic_rule<detail::cross_entropy> cross_entropy;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
