#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "kernels.hpp"

namespace cpu {
namespace {

constexpr float hidden = -std::numeric_limits<float>::infinity();

// Eight sums side by side, which the compiler turns into vector instructions.
float dot(const float* a, const float* b, Size n) {
  float sums[8]{};
  Size i = 0;
  for (; i + 8 <= n; i += 8) {
#pragma GCC unroll 8
    for (Size lane = 0; lane < 8; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < n; ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums, sums + 8, 0.0F);
}

// One query over keys and values that lie `stride` apart, with a running softmax. The mask may be null.
void weigh(const float* q, const float* k, const float* v, const float* mask, float* y, Size keys, Size stride,
           Size width) {
  float most = hidden;
  float total = 0;
  std::fill_n(y, width, 0.0F);
  for (Size i = 0; i < keys; ++i) {
    const float score = dot(q, k + i * stride, width) / std::sqrt(static_cast<float>(width)) + (mask ? mask[i] : 0);
    const float kept = std::exp(std::min(most - score, 0.0F));
    most = std::max(most, score);
    const float weight = std::exp(score - most);
    total = total * kept + weight;
    for (Size e = 0; e < width; ++e) y[e] = y[e] * kept + weight * v[i * stride + e];
  }
  for (Size e = 0; e < width; ++e) y[e] /= total;
}

// The `i`th run of elements along the last axis.
auto* row(auto& x, Size i) { return x.data.data() + i * x.sizes.back(); }
Size rows_of(const Tensor<3>& x) { return x.sizes[0] * x.sizes[1]; }

}  // namespace

void copy(const float* x, float* y, Size n) { std::copy_n(x, n, y); }

void normalise(const float* x, const float* scale, float* y, Size n) {
  const float factor = 1 / std::sqrt(dot(x, x, n) / static_cast<float>(n) + 1e-5F);
  for (Size i = 0; i < n; ++i) y[i] = x[i] * factor * scale[i];
}

void matvec(const float* weight, const float* x, float* y, Size rows, Size columns) {
  for (Size i = 0; i < rows; ++i) y[i] = dot(weight + i * columns, x, columns);
}

void accumulate(float* x, const float* y, Size n) {
  for (Size i = 0; i < n; ++i) x[i] += y[i];
}

void gate(float* x, const float* up, Size n) {
  for (Size i = 0; i < n; ++i) x[i] *= up[i] / (1 + std::exp(-x[i]));
}

void rope(float* x, Size heads, Size width, Size position) {
  for (Size i = 0; i < width; i += 2) {
    const float angle =
        static_cast<float>(position) / std::pow(1e4F, static_cast<float>(i) / static_cast<float>(width));
    const float cos = std::cos(angle);
    const float sin = std::sin(angle);
    for (Size head = 0; head < heads; ++head) {
      float* pair = x + head * width + i;
      const float first = pair[0];
      pair[0] = first * cos - pair[1] * sin;
      pair[1] = first * sin + pair[1] * cos;
    }
  }
}

void attend(const float* q, const float* k, const float* v, float* y, Size keys, Size heads, Size kv_heads,
            Size width) {
  for (Size head = 0; head < heads; ++head) {
    const Size shared = head / (heads / kv_heads) * width;
    weigh(q + head * width, k + shared, v + shared, nullptr, y + head * width, keys, kv_heads * width, width);
  }
}

Tensor<3> embed(const Tokens& tokens, const Tensor<2>& table) {
  Tensor<3> y{{tokens.sizes[0], tokens.sizes[1], table.sizes[1]}};
  for (Size i = 0; const int token : tokens.data) {
    // A token is an element and not a size, so no contract sees it.
    if (token < 0 || token >= table.sizes[0]) throw std::out_of_range("a token is not in the vocabulary");
    copy(row(table, token), row(y, i++), table.sizes[1]);
  }
  return y;
}

Tensor<3> rms_norm(const Tensor<3>& x, const Tensor<1>& scale) {
  Tensor<3> y{x.sizes};
  for (Size i = 0; i < rows_of(x); ++i) normalise(row(x, i), row(scale, 0), row(y, i), x.sizes[2]);
  return y;
}

Tensor<3> linear(const Tensor<3>& x, const Tensor<2>& weight) {
  Tensor<3> y{{x.sizes[0], x.sizes[1], weight.sizes[0]}};
  for (Size i = 0; i < rows_of(x); ++i) matvec(row(weight, 0), row(x, i), row(y, i), y.sizes[2], x.sizes[2]);
  return y;
}

Tensor<3> add(Tensor<3> x, const Tensor<3>& y) {
  accumulate(row(x, 0), row(y, 0), std::ssize(x.data));
  return x;
}

Tensor<3> swiglu(Tensor<3> x, const Tensor<3>& up) {
  gate(row(x, 0), row(up, 0), std::ssize(x.data));
  return x;
}

Tensor<3> rotate(Tensor<3> x, Size past) {
  for (Size i = 0; i < rows_of(x); ++i) rope(row(x, i), 1, x.sizes[2], past + i % x.sizes[1]);
  return x;
}

Tensor<4> transpose(const Tensor<4>& x) {
  const auto [batch, m, n, width] = x.sizes;
  Tensor<4> y{{batch, n, m, width}};
  for (Size i = 0; i < batch * m * n; ++i) copy(row(x, i), row(y, (i / (m * n) * n + i % n) * m + i / n % m), width);
  return y;
}

Tensor<2> causal_mask(Size queries, Size keys) {
  Tensor<2> mask{{queries, keys}};
  for (Size i = 0; i < queries; ++i) std::fill(row(mask, i) + keys - queries + i + 1, row(mask, i + 1), hidden);
  return mask;
}

void store(Tensor<3>& cache, const Tensor<3>& rows, Size past) {
  const auto [heads, length, width] = rows.sizes;
  for (Size i = 0; i < heads; ++i) copy(row(rows, i * length), row(cache, i * cache.sizes[1] + past), length * width);
}

Tensor<3> sdpa(const Tensor<3>& q, const Tensor<3>& k, const Tensor<3>& v, const Tensor<2>& mask, Size past) {
  const auto [heads, length, width] = q.sizes;
  Tensor<3> y{q.sizes};
  for (Size i = 0; i < rows_of(q); ++i) {
    const Size first = i / length / (heads / k.sizes[0]) * k.sizes[1];
    weigh(row(q, i), row(k, first), row(v, first), row(mask, i % length), row(y, i), past + length, width, width);
  }
  return y;
}

}  // namespace cpu
