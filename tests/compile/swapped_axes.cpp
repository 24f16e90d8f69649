// Batch and time swapped, though they are equal in size.
#include <conform/rules/block_recurrent.hpp>

using namespace conform;

// says 1, 2: block_lstm: cs_prev axis 0 must be T=32 but is B=32 (T=32 from x axis 1); sizes with different names never
// match; cs_prev is [B=32,256]; swapping axes 0 and 1 of x would fit
#if MISTAKE
using X = shape_t<"[B=32,T=32,128]">;
#else
using X = shape_t<"[T=32,B=32,128]">;
#endif
using State = shape_t<"[B=32,256]">;
using W = shape_t<"[384,1024]">;
using Peep = shape_t<"[256]">;
using Bias = shape_t<"[1024]">;

#if MISTAKE != 2
static_assert(require<ops::block_lstm, shape<>, X, State, State, W, Peep, Peep, Peep, Bias>);  // blamed 1
#endif

#if MISTAKE != 1
std::int64_t step(shape<> n, X x, State s, W w, Peep p, Bias b) {
  const auto [i, cs, f, o, ci, co, h] = ops::block_lstm(n, x, s, s, w, p, p, p, b);  // blamed 2
  const shape_t<"[T=32,B=32,256]"> out = h;
  return out[0] + cs[1];
}
#endif
