// Heads that do not divide the width.
#include <conform/rules/attention.hpp>

using namespace conform;

// says 1, 2: split_heads: x axis 2 must be evenly divisible by num_heads = 7 but is 512; x is [B,T,512]
#if MISTAKE
using Heads = static_dim<7>;
#else
using Heads = static_dim<8>;
#endif
using X = shape_t<"[B,T,512]">;

#if MISTAKE != 2
static_assert(require<ops::split_heads, X, Heads>);  // blamed 1
#endif

#if MISTAKE != 1
std::int64_t step(X x, Heads heads) {
  const auto out = ops::split_heads(x, heads);  // blamed 2
  return ops::merge_heads.check(out)->axis<2>();
}
#endif
