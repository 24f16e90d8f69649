#pragma once

#include "conform/types/rule.hpp"

#include "conform/types/dim_arithmetic.hpp"

// Recurrent layers with their weights, as ONNX and Keras lay them out.
// B is the batch, T the time, I the input width and H the state width.
namespace CONFORM_NAMESPACE {

enum class rnn_direction : unsigned char { forward, reverse, bidirectional };

// For `onnx_lstm`, `onnx_gru` and `onnx_rnn`.
struct onnx_rnn_options {
  opt::size hidden_size{};  // the last axis of R if unset
  rnn_direction direction = rnn_direction::forward;
  std::int64_t layout = 0;  // 1 puts the batch first in X, Y and the states

  constexpr void declare(attributes& a) {
    a("hidden_size", hidden_size);
    a.choice("direction", direction, {"forward", "reverse", "bidirectional"});
    a("layout", layout);
  }
};

struct keras_gru_options {
  bool reset_after = true;  // the input and the state each have a row of bias

  constexpr void declare(attributes& a) { a("reset_after", reset_after); }
};

namespace detail {

// Inputs: X, W, R, B and sequence_lens, then `states` states, then any peepholes.
constexpr void onnx_recurrent(context& c, const onnx_rnn_options& o, int gates, int states) {
  if (o.layout != 0 && o.layout != 1) c.fail(error_kind::attribute_value, "layout must be 0 or 1 but is ", o.layout);
  for (int i = 1; i <= 3; ++i) {
    const int rank = i < 3 ? 3 : 2;
    if (c.input(i)) c.with_rank_between(c.input(i), rank, rank, "each direction has its own entry along axis 0");
  }
  const shape_handle x = c.with_rank(c.input(0), 3);
  const dim_handle directions = c.let("num_directions", o.direction == rnn_direction::bidirectional ? 2 : 1);
  const dim_handle batch = c.let("batch_size", x[o.layout == 0 ? 1 : 0]);
  const dim_handle hidden = o.hidden_size.has_value() ? c.size(o.hidden_size) : c.let("hidden_size", c.input(2)[2]);
  c.require_at_least(hidden, 0);
  c.merge(directions, c.input(1)[0], "only direction=bidirectional has 2");
  c.expect(c.input(1), {directions, gates * hidden, c.let("input_size", x[2])});
  c.expect(c.input(2), {directions, gates * hidden, hidden});
  c.expect(c.input(3), {directions, 2 * gates * hidden});
  c.expect(c.input(4), {batch});
  dim_list state{directions, hidden};
  state.insert(o.layout == 0 ? 1 : 0, batch);
  for (int i = 0; i < states; ++i) {
    c.expect(c.input(5 + i), state);
    c.set_output(1 + i, c.make_shape(state));
  }
  if (states == 2) c.expect(c.input(7), {directions, 3 * hidden});
  state.insert(o.layout == 0 ? 0 : 1, x[o.layout == 0 ? 0 : 1]);
  c.set_output(0, c.make_shape(state));
}

struct onnx_lstm : builtin<onnx_lstm> {
  static constexpr std::string_view signature =
      "onnx_lstm(X: E?, W: E?, R: E?, B?: E?, sequence_lens?: int?, initial_h?: E?, initial_c?: E?, P?: E?) "
      "-> Y: E?, Y_h: E?, Y_c: E?";
  static constexpr void infer(context& c, const onnx_rnn_options& o) { onnx_recurrent(c, o, 4, 2); }
};

struct onnx_gru : builtin<onnx_gru> {
  static constexpr std::string_view signature =
      "onnx_gru(X: E?, W: E?, R: E?, B?: E?, sequence_lens?: int?, initial_h?: E?) -> Y: E?, Y_h: E?";
  static constexpr void infer(context& c, const onnx_rnn_options& o) { onnx_recurrent(c, o, 3, 1); }
};

struct onnx_rnn : builtin<onnx_rnn> {
  static constexpr std::string_view signature =
      "onnx_rnn(X: E?, W: E?, R: E?, B?: E?, sequence_lens?: int?, initial_h?: E?) -> Y: E?, Y_h: E?";
  static constexpr void infer(context& c, const onnx_rnn_options& o) { onnx_recurrent(c, o, 1, 1); }
};

struct keras_lstm : builtin<keras_lstm> {
  static constexpr std::string_view signature =
      "keras_lstm(x: E[B,T,I], kernel: E[I,4*H], recurrent_kernel: E[H,4*H], bias?: E[4*H], h?: E[B,H], c?: E[B,H]) "
      "-> sequence: E[B,T,H], h: E[B,H], c: E[B,H]";
};

struct keras_gru : builtin<keras_gru> {
  static constexpr std::string_view signature =
      "keras_gru(x: E[B,T,I], kernel: E[I,3*H], recurrent_kernel: E[H,3*H], bias?: E?, h?: E[B,H]) "
      "-> sequence: E[B,T,H], h: E[B,H]";
  static constexpr void infer(context& c, const keras_gru_options& o) {
    if (!c.input(3)) return;
    constexpr const char* reason = "it has 2 rows with reset_after=true, and is a vector with reset_after=false";
    const int rank = o.reset_after ? 2 : 1;
    const shape_handle bias = c.with_rank_between(c.input(3), rank, rank, reason);
    if (o.reset_after) c.merge(2, bias[0], reason);
    c.merge(3 * c.variable("H"), bias[-1]);
  }
};

}  // namespace detail

namespace ops {

// With D directions: X [T,B,I], W [D,4*H,I], R [D,4*H,H], B [D,8*H], sequence_lens [B], states [D,B,H], P [D,3*H]
// -> Y [T,D,B,H] and the final states. With layout=1, X is [B,T,I], Y [B,T,D,H] and a state [B,D,H].
inline constexpr basic_rule<detail::onnx_lstm> onnx_lstm;

// The same with one state, and with 3 gates or 1.
inline constexpr basic_rule<detail::onnx_gru> onnx_gru;
inline constexpr basic_rule<detail::onnx_rnn> onnx_rnn;

// The weights in the order of Keras's get_weights(). The bias of a GRU is [2,3*H], or [3*H] without reset_after.
inline constexpr basic_rule<detail::keras_lstm> keras_lstm;
inline constexpr basic_rule<detail::keras_gru> keras_gru;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
