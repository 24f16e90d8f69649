// A tensor class and the arithmetic of a decoder. Nothing here knows of conform, and no kernel checks a size.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

using Size = std::int64_t;

std::size_t count(const auto& sizes) {
  return static_cast<std::size_t>(std::accumulate(sizes.begin(), sizes.end(), Size{1}, std::multiplies()));
}

template <std::size_t Rank, class Element = float>
struct Tensor {
  std::array<Size, Rank> sizes;
  std::vector<Element> data = std::vector<Element>(count(sizes));
};

using Tokens = Tensor<2, int>;

namespace cpu {

// On tensors.
Tensor<3> embed(const Tokens& tokens, const Tensor<2>& table);
Tensor<3> rms_norm(const Tensor<3>& x, const Tensor<1>& scale);
Tensor<3> linear(const Tensor<3>& x, const Tensor<2>& weight);
Tensor<3> add(Tensor<3> x, const Tensor<3>& y);
Tensor<3> swiglu(Tensor<3> x, const Tensor<3>& up);
Tensor<3> rotate(Tensor<3> x, Size past);
Tensor<4> transpose(const Tensor<4>& x);  // swaps the two middle axes
Tensor<2> causal_mask(Size queries, Size keys);
void store(Tensor<3>& cache, const Tensor<3>& rows, Size past);
// Scaled dot-product attention over the start of a cache. Several heads of q share each head of k and v.
Tensor<3> sdpa(const Tensor<3>& q, const Tensor<3>& k, const Tensor<3>& v, const Tensor<2>& mask, Size past);

inline constexpr auto reshape = [](auto x, const auto& shape) {
  return Tensor<std::tuple_size_v<decltype(shape.sizes())>>{shape.sizes(), std::move(x.data)};
};

// On raw memory, for one token.
void copy(const float* x, float* y, Size n);
void normalise(const float* x, const float* scale, float* y, Size n);
void matvec(const float* weight, const float* x, float* y, Size rows, Size columns);
void accumulate(float* x, const float* y, Size n);
void gate(float* x, const float* up, Size n);
void rope(float* x, Size heads, Size width, Size position);
void attend(const float* q, const float* k, const float* v, float* y, Size keys, Size heads, Size kv_heads, Size width);

}  // namespace cpu
