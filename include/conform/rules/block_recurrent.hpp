#pragma once

#include "conform/types/rule.hpp"

#include "conform/types/dim_arithmetic.hpp"

// TensorFlow's fused LSTM and GRU kernels, with every input checked against the maths.
// B is the batch, T the time, I the input width and H the state width.
namespace CONFORM_NAMESPACE {

// None of these changes a shape: the peephole weights are inputs either way.
struct block_lstm_options {
  bool use_peephole = false;
  double forget_bias = 1;
  double cell_clip = 3;

  constexpr void declare(attributes& a) {
    a("use_peephole", use_peephole);
    a("forget_bias", forget_bias);
    a("cell_clip", cell_clip);
  }
};

namespace detail {

struct takes_block_lstm_options {
  using options = block_lstm_options;
};

struct lstm_block_cell : builtin<lstm_block_cell>, takes_block_lstm_options {
  static constexpr std::string_view signature =
      "lstm_block_cell(x: E[B,I], cs_prev: E[B,H], h_prev: E[B,H], w: E[I+H,4*H], wci: E[H], wcf: E[H], wco: E[H], "
      "b: E[4*H]) -> i: E[B,H], cs: E[B,H], f: E[B,H], o: E[B,H], ci: E[B,H], co: E[B,H], h: E[B,H]";
};

struct lstm_block_cell_grad : builtin<lstm_block_cell_grad>, takes_block_lstm_options {
  static constexpr std::string_view signature =
      "lstm_block_cell_grad(x: E[B,I], cs_prev: E[B,H], h_prev: E[B,H], w: E[I+H,4*H], wci: E[H], wcf: E[H], "
      "wco: E[H], b: E[4*H], i: E[B,H], cs: E[B,H], f: E[B,H], o: E[B,H], ci: E[B,H], co: E[B,H], cs_grad: E[B,H], "
      "h_grad: E[B,H]) -> cs_prev_grad: E[B,H], dicfo: E[B,4*H], wci_grad: E[H], wcf_grad: E[H], wco_grad: E[H]";
};

struct block_lstm : builtin<block_lstm>, takes_block_lstm_options {
  static constexpr std::string_view signature =
      "block_lstm(seq_len_max: int[], x: E[T,B,I], cs_prev: E[B,H], h_prev: E[B,H], w: E[I+H,4*H], wci: E[H], "
      "wcf: E[H], wco: E[H], b: E[4*H]) -> i: E[T,B,H], cs: E[T,B,H], f: E[T,B,H], o: E[T,B,H], ci: E[T,B,H], "
      "co: E[T,B,H], h: E[T,B,H]";
};

struct block_lstm_grad : builtin<block_lstm_grad>, takes_block_lstm_options {
  static constexpr std::string_view signature =
      "block_lstm_grad(seq_len_max: int[], x: E[T,B,I], cs_prev: E[B,H], h_prev: E[B,H], w: E[I+H,4*H], wci: E[H], "
      "wcf: E[H], wco: E[H], b: E[4*H], i: E[T,B,H], cs: E[T,B,H], f: E[T,B,H], o: E[T,B,H], ci: E[T,B,H], "
      "co: E[T,B,H], h: E[T,B,H], cs_grad: E[T,B,H], h_grad: E[T,B,H]) -> x_grad: E[T,B,I], cs_prev_grad: E[B,H], "
      "h_prev_grad: E[B,H], w_grad: E[I+H,4*H], wci_grad: E[H], wcf_grad: E[H], wco_grad: E[H], b_grad: E[4*H]";
};

struct gru_block_cell : builtin<gru_block_cell> {
  static constexpr std::string_view signature =
      "gru_block_cell(x: E[B,I], h_prev: E[B,H], w_ru: E[I+H,2*H], w_c: E[I+H,H], b_ru: E[2*H], b_c: E[H]) "
      "-> r: E[B,H], u: E[B,H], c: E[B,H], h: E[B,H]";
};

struct gru_block_cell_grad : builtin<gru_block_cell_grad> {
  static constexpr std::string_view signature =
      "gru_block_cell_grad(x: E[B,I], h_prev: E[B,H], w_ru: E[I+H,2*H], w_c: E[I+H,H], b_ru: E[2*H], b_c: E[H], "
      "r: E[B,H], u: E[B,H], c: E[B,H], d_h: E[B,H]) "
      "-> d_x: E[B,I], d_h_prev: E[B,H], d_c_bar: E[B,H], d_r_bar_u_bar: E[B,2*H]";
};

}  // namespace detail

namespace ops {

inline constexpr basic_rule<detail::lstm_block_cell> lstm_block_cell;
inline constexpr basic_rule<detail::lstm_block_cell_grad> lstm_block_cell_grad;
inline constexpr basic_rule<detail::block_lstm> block_lstm;
inline constexpr basic_rule<detail::block_lstm_grad> block_lstm_grad;
inline constexpr basic_rule<detail::gru_block_cell> gru_block_cell;
inline constexpr basic_rule<detail::gru_block_cell_grad> gru_block_cell_grad;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
