// Work whose time must grow no faster than its input.
#include <benchmark/benchmark.h>
#include <conform/conform.hpp>
#include <string>

using namespace conform;

namespace {

// Checks a tensor for each new name, against a pattern such as [B,D7].
void scope(benchmark::State& state, const std::string& before) {
  while (state.KeepRunning()) {
    size_scope sizes;
    for (std::int64_t i = 0; i < state.range(0); ++i) {
      const any_shape shape = before.ends_with("*T") ? any_shape{2 * i + 2} : any_shape{2, i};
      sizes.check_shape(before + std::to_string(i) + "]", shape).value();
    }
    sizes.check_shape("[B]", any_shape{2}).value();
    if (!sizes.find(before.substr(before.size() - 1) + "7")) state.SkipWithError("a name is not solved");
  }
}

void scope_names(benchmark::State& state) { scope(state, "[B,D"); }

// No product can be solved until the last check gives B.
void scope_products(benchmark::State& state) { scope(state, "[B*T"); }

// Each step leaves a condition open on a name of its own, and has a node refuted.
void refuted_nodes(benchmark::State& state) {
  while (state.KeepRunning()) {
    context c;
    for (std::int64_t i = 0; i < state.range(0); ++i) {
      const shape_handle x = c.parse_shape(text::of("[T,D", i, ']'));
      c.apply(ops::split_heads.with<{.num_heads = 8}>(), {x}, "heads").value();
      if (c.apply(ops::matmul, {x, x}, "square")) state.SkipWithError("the node is not refuted");
    }
  }
}

// The same, with every condition on the name that is refuted.
void refuted_nodes_of_one_name(benchmark::State& state) {
  while (state.KeepRunning()) {
    context c;
    const shape_handle x = c.parse_shape("[T,D]");
    for (std::int64_t i = 0; i < state.range(0); ++i) {
      c.apply(ops::split_heads.with<{.num_heads = 8}>(), {x}, "heads").value();
      if (c.apply(ops::matmul, {x, x}, "square")) state.SkipWithError("the node is not refuted");
    }
  }
}

void registry_add(benchmark::State& state) {
  while (state.KeepRunning()) {
    registry rules;
    for (std::int64_t i = 0; i < state.range(0); ++i) rules.add(text::of("op", i, "(x: [N]) -> [2*N]")).value();
  }
}

BENCHMARK(scope_names)->Arg(1'000)->Arg(10'000);
BENCHMARK(scope_products)->Arg(1'000)->Arg(10'000);
BENCHMARK(refuted_nodes)->Arg(1'000)->Arg(10'000);
BENCHMARK(refuted_nodes_of_one_name)->Arg(1'000)->Arg(10'000);
BENCHMARK(registry_add)->Arg(1'000)->Arg(10'000);

}  // namespace

BENCHMARK_MAIN();
