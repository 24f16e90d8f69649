// A decoding step of the decoder example: one token of one sequence, after 16 others, through two layers.
#include <benchmark/benchmark.h>

#include "../../docs/examples/decoder/model.hpp"

// The same sources, built on tests/decoder/unchecked.
std::unique_ptr<Decoder> unchecked_on_tensors(const Checkpoint& file);
std::unique_ptr<Decoder> unchecked_on_buffers(const Checkpoint& file);

namespace {

void step(benchmark::State& state, decltype(&decoder_on_tensors) make) {
  const Size width = state.range(0);
  const Size heads = std::min<Size>(8, width / 2);
  const Checkpoint file({.vocabulary = width,
                         .width = width,
                         .hidden = width * 11 / 4,
                         .heads = heads,
                         .kv_heads = (heads + 3) / 4,
                         .head_width = width / heads,
                         .batch = 1});
  const auto decoder = make(file);
  decoder->forward({{1, 16}}, 0);
  const Tokens token{{1, 1}};
  while (state.KeepRunning()) benchmark::DoNotOptimize(decoder->forward(token, 16));
}

BENCHMARK_CAPTURE(step, checked_on_tensors, decoder_on_tensors)->Arg(2)->Arg(256);
BENCHMARK_CAPTURE(step, unchecked_on_tensors, unchecked_on_tensors)->Arg(2)->Arg(256);
BENCHMARK_CAPTURE(step, checked_on_buffers, decoder_on_buffers)->Arg(2)->Arg(256);
BENCHMARK_CAPTURE(step, unchecked_on_buffers, unchecked_on_buffers)->Arg(2)->Arg(256);

}  // namespace

BENCHMARK_MAIN();
