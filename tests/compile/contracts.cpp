// Contracts that the types refute.
#include <conform/contracts.hpp>

using namespace conform;

// says 1: wrong shape for tensor: tensor axis 1 must be 128 but is 64; expected [B,128]; tensor is f32[32,64]
// says 2: tensor axis 0 must be B but is T; expected [B,T]
// says 3: wrong shape for [1]: [1] axis 0 must be 4 but is 5; expected [4]; [1] is f32[5]
// says 4: expected a comma or ] at position 4 of the contract but found T, after [B
// says 5: a tree may nest at most 64 deep
using Matrix = std::array<std::array<float, MISTAKE == 1 ? 64 : 128>, 32>;
using Rows = std::span<float[8]>;

std::int64_t rows(const Matrix& x) {
  const auto checked = with_shape<"[B,128]">(x, "x");  // blamed 1
  return with_shape<"[B,D]">(checked).shape()[0];
}

void step(shaped<Rows, "[B,T]">);

void call(Rows x) {
#if MISTAKE == 2
  step(with_shape<"[T,?]">(x));  // blamed 2
#elif MISTAKE == 4
  step(with_shape<"[B T]">(x));  // blamed 4
#else
  step(cast<"[B,?]">(with_shape<"[T,?]">(x)));
#endif
}

void carry(const std::pair<int, std::array<float, MISTAKE == 3 ? 5 : 4>>& state) {
  assert_state_is_compatible(std::tuple(0, shape_t<"[4]">()), state);  // blamed 3
}

#if MISTAKE == 5
template <class T>
using four = std::pair<int, std::pair<int, std::pair<int, std::pair<int, T>>>>;
template <class T>
using sixteen = four<four<four<four<T>>>>;

void nest(const four<sixteen<sixteen<sixteen<sixteen<Matrix>>>>>& state) {
  assert_state_is_compatible(state, state);  // blamed 5
}
#endif
