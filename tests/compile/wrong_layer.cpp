// A block that narrows its input and then adds the two.
#include <conform/layers.hpp>

using namespace conform;
using namespace conform::layers;

// says 1: serial/residual (wrong_layer.cpp:13) on f32[B,64]: broadcast: inputs[1] axis 1 must be 1 or 64 but is 32
// says 2: serial/residual (wrong_layer.cpp:13) on f32[B,64]: broadcast: inputs[1] axis 1 must be 1 or 64 but is 32
// says 3: serial/residual (wrong_layer.cpp:13) on f32[B,64]: broadcast: inputs[1] axis 1 must be 1 or 64 but is 32
constexpr int width = MISTAKE ? 32 : 64;
using Ids = shape_t<"i32[B]">;

constexpr auto block = residual(layer_norm(), dense(width));
constexpr auto model = serial(embedding(1000, 64), block);

#if MISTAKE <= 1
static_assert(require<as_rule<model>, Ids>);  // blamed 1
#endif

#if MISTAKE == 0 || MISTAKE == 2
constexpr auto forward = [] { return pseudo_call(model, "i32[B]"); };
static_assert(require_success<forward>);  // blamed 2
#endif

#if MISTAKE == 0 || MISTAKE == 3
std::int64_t rows(Ids ids) {
  return as_rule<model>(ids)[0];  // blamed 3
}
#endif
