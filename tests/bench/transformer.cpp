// Timed by the benchmarks: the compiler proves the whole Transformer.
#include <conform/models/transformer.hpp>

using namespace conform;

static_assert([] {
  const auto whole = layers::pseudo_call(models::transformer(), models::translation_batch("B", "S", "T"));
  return whole->parameters.tensor_count() == 238 &&
         whole->outputs["per_example"]["logits"].to_text() == "f32[T,B,32000]";
}());
