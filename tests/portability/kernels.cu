// What a CUDA file does with conform. It runs without a GPU, where it launches no kernel.
#include <conform/conform.hpp>
#include <cstdio>
#include <vector>

using namespace conform;

struct Matrix {
  float* data;
  std::int64_t rows, cols;
};

template <>
struct conform::tensor_traits<Matrix> {
  static auto shape(const Matrix& m) { return shape_from(m.rows, m.cols); }
};

using Tokens = shape_t<"[B, T, 128]">;

static_assert(require<ops::matmul, Tokens, shape_t<"[128, 512]">>);
static_assert(std::same_as<infer_t<ops::flatten, Tokens>, shape_t<"[128*B*T]">>);
static_assert(error_of<ops::matmul, Tokens, shape_t<"[512, 128]">>.ends_with("its transpose would fit"));
static_assert(!accepts<ops::flatten, shape_t<"[4611686018427387904, 2]">>);
static_assert(!accepts<ops::regroup, shape_t<"[B, T, H*E]">, shape_t<"[B, H, T, E]">>);

int main() {
  const Tokens x{2, 7};
  const auto y = ops::matmul(x, shape_t<"[?, 512]">{128});
  std::printf("%s\n", y.to_text().c_str());
  std::printf("%s\n", ops::matmul.check(x, shape_t<"[?, 512]">{64}).error().message().c_str());
  const Matrix m{nullptr, 3, 4};
  std::printf("%s\n", with_shape<"[N, 2*K]">(m).shape().to_text().c_str());
}
