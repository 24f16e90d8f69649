// A bias for three gates.
#include <conform/rules/block_recurrent.hpp>

using namespace conform;

// says 1, 2: block_lstm: b axis 0 must be 4*H = 1024 but is 768 (H = 256 from cs_prev axis 1); b is [768]
#if MISTAKE
using Bias = shape_t<"[768]">;
#else
using Bias = shape_t<"[1024]">;
#endif
using X = shape_t<"[T,B,128]">;
using State = shape_t<"[B,256]">;
using W = shape_t<"[384,1024]">;
using Peep = shape_t<"[256]">;

#if MISTAKE != 2
static_assert(require<ops::block_lstm, shape<>, X, State, State, W, Peep, Peep, Peep, Bias>);  // blamed 1
#endif

#if MISTAKE != 1
std::int64_t step(shape<> n, X x, State s, W w, Peep p, Bias b) {
  const auto [i, cs, f, o, ci, co, h] = ops::block_lstm(n, x, s, s, w, p, p, p, b);  // blamed 2
  const shape_t<"[T,B,256]"> out = h;
  return out[0] + cs[1];
}
#endif
