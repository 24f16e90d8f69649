// An LSTM and a step of attention in plain Eigen, under contracts.
//
//   contracts            runs them, and then each of the five mistakes
//   contracts MISTAKE    runs one: weight, bias, swap, length or heads
#include <cmath>
#include <conform/adapters/eigen_tensor.hpp>
#include <conform/rules/attention.hpp>
#include <cstdio>
#include <string_view>
#include <vector>

using conform::shaped;
using Eigen::Index;

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixIn = Eigen::Map<const Matrix>;
using VectorIn = Eigen::Map<const Eigen::RowVectorXf>;
using SequenceIn = Eigen::TensorMap<const Eigen::Tensor<float, 3, Eigen::RowMajor>>;

namespace {

// The last hidden state. The gates are in the order input, forget, cell, output.
Matrix lstm(const shaped<SequenceIn, "[T,B,I]">& x, const shaped<MatrixIn, "[B,H]">& h0, const MatrixIn& w,
            const VectorIn& b) {
  constexpr auto fits = conform::rule<"lstm(x: [T,B,I], h0: [B,H], w: [I+H,4*H], b: [4*H]) -> h: [B,H]">;
  const auto [batch, width] = fits(x, h0, w, b).sizes();
  const Index inputs = x.shape()[2];

  Matrix h = *h0;
  Eigen::ArrayXXf c = Eigen::ArrayXXf::Zero(batch, width);
  for (Index t = 0; t < x.shape()[0]; ++t) {
    const MatrixIn step(x->data() + t * batch * inputs, batch, inputs);
    const Matrix gates = (step.lazyProduct(w.topRows(inputs)) + h.lazyProduct(w.bottomRows(width))).rowwise() + b;
    const auto gate = [&gates, n = width](Index i) { return gates.middleCols(i * n, n).array(); };
    c = gate(1).logistic() * c + gate(0).logistic() * gate(2).tanh();
    h = gate(3).logistic() * c.tanh();
  }
  return h;
}

// Each query attends over the keys, a head at a time.
Matrix attend(const shaped<Matrix, "[B,H]">& query, const MatrixIn& key, const MatrixIn& value, int heads) {
  namespace ops = conform::ops;
  const auto q = ops::split_heads(query, heads);
  const auto each = ops::scaled_dot_product_attention(q, ops::split_heads(key, heads), ops::split_heads(value, heads));
  const auto [rows, cols] = ops::merge_heads(each).sizes();

  Matrix out(rows, cols);
  const Index depth = q[-1];
  for (Index head = 0; head < heads; ++head) {
    Matrix weights =
        query->middleCols(head * depth, depth).lazyProduct(key.middleCols(head * depth, depth).transpose());
    weights /= std::sqrt(static_cast<float>(depth));
    for (auto row : weights.rowwise()) {
      row = (row.array() - row.maxCoeff()).exp();
      row /= row.sum();
    }
    out.middleCols(head * each[-1], each[-1]) = weights.lazyProduct(value.middleCols(head * each[-1], each[-1]));
  }
  return out;
}

// With a mistake, the tensors of the step that has it point nowhere: to read one element would crash.
Matrix run(std::string_view mistake) {
  const Index steps = 5, batch = 2, inputs = 3, width = 8, keys = 7;
  std::vector<float> numbers(512);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::sin(static_cast<float>(i));
  const bool in_lstm = mistake == "weight" || mistake == "bias" || mistake == "swap";
  const float* const early = in_lstm ? nullptr : numbers.data();
  const float* const late = mistake.empty() ? numbers.data() : nullptr;

  const SequenceIn x =
      mistake == "swap" ? SequenceIn(early, batch, steps, inputs) : SequenceIn(early, steps, batch, inputs);
  const MatrixIn w(early, mistake == "weight" ? inputs : inputs + width, 4 * width);
  const VectorIn b(early, (mistake == "bias" ? 3 : 4) * width);
  const MatrixIn value(late, mistake == "length" ? keys + 1 : keys, width);
  return attend(lstm(x, MatrixIn(early, batch, width), w, b), MatrixIn(late, keys, width), value,
                mistake == "heads" ? 3 : 2);
}

bool is_stopped(const char* mistake) {
  try {
    run(mistake);
  } catch (const conform::shape_error& error) {
    std::printf("%-7s %s\n", mistake, error.what());
    return true;
  }
  std::printf("%-7s was not stopped\n", mistake);
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  const char* const mistakes[] = {"weight", "bias", "swap", "length", "heads"};
  if (argc > 1) {
    for (const char* mistake : mistakes) {
      if (argc == 2 && std::string_view(argv[1]) == mistake) return is_stopped(mistake) ? 0 : 1;
    }
    std::fprintf(stderr, "usage: contracts [weight|bias|swap|length|heads]\n");
    return 2;
  }
  const Matrix out = run("");
  std::printf("correct %s, sum %.4f\n", conform::to_string(conform::shape_of(out)).c_str(), double{out.sum()});
  bool stopped = true;
  for (const char* mistake : mistakes) stopped = is_stopped(mistake) && stopped;
  return stopped ? 0 : 1;
}
