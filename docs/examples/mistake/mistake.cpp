// Does not compile with -DMISTAKE: the tour shows what the compiler says.
#include <conform/rules/recurrent.hpp>

using namespace conform;

#if MISTAKE
using H0 = shape_t<"[2, 32, 256]">;
#else
using H0 = shape_t<"[4, 32, 256]">;
#endif

constexpr auto encoder =
    ops::lstm.with<{.input_size = 128, .hidden_size = 256, .num_layers = 2, .bidirectional = true}>();
static_assert(require<encoder, shape_t<"[20, 32, 128]">, H0, shape_t<"[4, 32, 256]">>);
