// One check for each CASE, whose code modes.py weighs.
#include <conform/core.hpp>
#include <conform/rules/block_recurrent.hpp>
#include <span>

using namespace conform;

#if CASE == 1
using state = shape_t<"[B,256]">;
using peephole = shape_t<"[256]">;
void step(const shape_t<"[T,B,128]">& x, const state& cs, const state& h) {
  ops::block_lstm(shape<>{}, x, cs, h, shape_t<"[384,1024]">{}, peephole{}, peephole{}, peephole{},
                  shape_t<"[1024]">{});
}
#elif CASE == 2
std::int64_t frames(std::span<const float> samples) { return with_shape<"[40*T]">(samples).shape()[0] / 40; }
#elif CASE == 3
std::int64_t frames(std::span<const float> samples) {
  if (samples.size() % 40 != 0) __builtin_abort();
  return static_cast<std::int64_t>(samples.size() / 40);
}
#elif CASE == 4
shape_t<"[B,128]"> rows(int count) { return shape_t<"[B,128]">{count}; }
#elif CASE == 5
bool is_whole(const shape_t<"[?]">& samples, const shape_t<"[?,?]">& w) {
  return fits<"[40*T]">(samples) && rule<"f(x: [I], w: [I,4*H])">.fits(samples, w);
}
#endif
