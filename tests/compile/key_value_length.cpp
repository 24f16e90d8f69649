// Values that leave out the cache.
#include <conform/rules/attention.hpp>

using namespace conform;

// says 1, 2: scaled_dot_product_attention: v axis 2 must be P+T but is T (P+T from k axis 2); each key needs one value;
// they differ when P = 2; v is [B,8,T,64]
#if MISTAKE
using V = shape_t<"[B,8,T,64]">;
#else
using V = shape_t<"[B,8,P+T,64]">;
#endif
using Q = shape_t<"[B,8,T,64]">;
using K = shape_t<"[B,8,P+T,64]">;

#if MISTAKE != 2
static_assert(require<ops::scaled_dot_product_attention, Q, K, V>);  // blamed 1
#endif

#if MISTAKE != 1
std::int64_t step(Q q, K k, V v) {
  const auto out = ops::scaled_dot_product_attention(q, k, v);  // blamed 2
  return ops::merge_heads(out).axis<2>();
}
#endif
