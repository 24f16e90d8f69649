// A decoding step of the decoder example: one token of one sequence, after 16 others, through two layers of width 256.
// The checks cost less than the machine's speed drifts, so two decoders take turns and the median ratio counts.
// Prints a line for each pair: its name, the first one's nanoseconds, and the ratio.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "../../docs/examples/decoder/model.hpp"

// The same sources, built on tests/decoder/unchecked.
std::unique_ptr<Decoder> unchecked_on_tensors(const Checkpoint& file);
std::unique_ptr<Decoder> unchecked_on_buffers(const Checkpoint& file);

namespace {

using Maker = decltype(&decoder_on_tensors);

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The first steps bring this decoder's weights back into the caches.
double time_step(Decoder& decoder) {
  constexpr int steps = 3;
  const Tokens token{{1, 1}};
  for (int i = 0; i < 2; ++i) decoder.forward(token, 16);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < steps; ++i) decoder.forward(token, 16);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / steps;
}

// Where the weights lie in memory matters too, so the two are made many times, in either order.
void compare(const char* name, const Checkpoint& file, Maker first, Maker second) {
  std::vector<double> times;
  std::vector<double> ratios;
  for (int round = 0; round < 300; ++round) {
    std::unique_ptr<Decoder> decoders[2];
    for (const int d : {round % 2, 1 - round % 2}) {
      decoders[d] = (d == 0 ? first : second)(file);
      decoders[d]->forward({{1, 16}}, 0);
    }
    for (int turn = 0; turn < 20; ++turn) {
      double took[2]{};
      for (const int d : {turn % 2, 1 - turn % 2}) took[d] = time_step(*decoders[d]);
      times.push_back(took[0]);
      ratios.push_back(took[1] / took[0]);
    }
  }
  std::printf("%s %f %f\n", name, median(times), median(ratios));
}

}  // namespace

int main() {
  const Checkpoint file(
      {.vocabulary = 256, .width = 256, .hidden = 704, .heads = 8, .kv_heads = 2, .head_width = 32, .batch = 1});
  compare("on_tensors", file, unchecked_on_tensors, decoder_on_tensors);
  compare("on_buffers", file, unchecked_on_buffers, decoder_on_buffers);
  compare("unchecked_against_itself", file, unchecked_on_tensors, unchecked_on_tensors);
}
