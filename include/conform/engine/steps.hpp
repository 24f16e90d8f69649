#pragma once

#include <source_location>

#include "conform/diagnostics/shape_failure.hpp"
#include "conform/engine/records.hpp"

// Straight-line programs over real sizes, and running them without the engine or the heap.
namespace conform::detail {

enum class step_kind : unsigned char {
  constant,
  input,
  compute,
  quotient,         // 0 / 0 may be any size
  partial_product,  // an overflow is no error if a later factor is 0
  broadcast,
  check
};

// One instruction. Its result goes to the register with its own index.
struct step {
  step_kind kind;
  size_op op;
  relation test;
  int a;
  int b;
  int64_t value;  // of a constant, or which input
};

// False if a check fails or the arithmetic has no result. It leaves the leniency of a quotient and of a partial
// product to `program`, so that the usual path pays nothing for it.
constexpr bool perform(step s, int64_t a, int64_t b, int64_t& out) {
  if (s.kind == step_kind::check) return holds(s.test, a, b);
  if (s.kind != step_kind::broadcast) return compute(s.op, a, b, out);
  out = a == 1 ? b : a;
  return true;
}

struct program {
  const step* steps;
  int count;
  const int* results = nullptr;  // registers, or -1 for a size that the inputs do not give
  int result_count = 0;

  // The first step that `perform` fails, or `count`.
  [[gnu::always_inline]] constexpr int run_strictly(const int64_t* inputs, int64_t* registers) const {
    for (int i = 0; i < count; ++i) {
      const step s = steps[i];
      if (s.kind < step_kind::compute) {
        registers[i] = s.kind == step_kind::input ? inputs[s.value] : s.value;
      } else if (!perform(s, registers[s.a], registers[s.b], registers[i])) {
        return i;
      }
    }
    return count;
  }

  // A 0 / 0 keeps the value that its register has.
  constexpr bool run_step(int i, const int64_t* inputs, int64_t* registers) const {
    const step s = steps[i];
    if (s.kind < step_kind::compute) return registers[i] = s.kind == step_kind::input ? inputs[s.value] : s.value, true;
    const int64_t a = registers[s.a];
    const bool done = perform(s, a, registers[s.b], registers[i]);
    if (done && a != INT64_MIN) return true;
    if (s.kind == step_kind::partial_product) return registers[i] = done ? registers[i] : INT64_MIN, true;
    if (steps[s.a].kind == step_kind::partial_product && a == INT64_MIN) return registers[s.b] == 0;
    return done || is_free(i, registers);
  }

  // The first step that fails, or `count`.
  constexpr int run(const int64_t* inputs, int64_t* registers) const {
    int i = 0;
    while (i < count && run_step(i, inputs, registers)) ++i;
    return i;
  }

  // The same, choosing each 0 / 0 so that the checks after it pass. `registers` start at 0.
  constexpr int solve(const int64_t* inputs, int64_t* registers) const {
    int failed = run(inputs, registers);
    for (int free = 0; free < failed && failed < count; ++free) {
      if (!is_free(free, registers)) continue;
      const int64_t old = registers[free];
      const int64_t before = gap(failed, registers);
      ++registers[free];
      int reached = run(inputs, registers);
      // A check is mostly linear in the size, so two points give the size that passes it.
      int64_t slope = 0;
      int64_t distance = 0;
      if (reached == failed && compute(size_op::subtract, before, gap(failed, registers), slope) &&
          slope != INT64_MIN && compute(size_op::floor_divide, before, slope < 0 ? -slope : slope, distance) &&
          distance != INT64_MIN && compute(size_op::add, old, slope < 0 ? -distance : distance, distance) &&
          distance >= 0 && distance < INT64_MAX) {
        registers[free] = distance;
        reached = run(inputs, registers);
      }
      if (reached <= failed) registers[free] = old;
      if (reached > failed) free = -1;
      failed = run(inputs, registers);
    }
    return failed;
  }

  // Whether every check can pass, with results that no 0 / 0 leaves open.
  [[gnu::cold]] static constexpr bool passes(program p, const int64_t* inputs, int64_t* registers) {
    if (p.solve(inputs, registers) < p.count) return false;
    for (int free = 0; free < p.count; ++free) {
      for (int i = 0; i < p.result_count && p.is_free(free, registers); ++i) {
        if (p.results[i] < 0) continue;
        const int64_t size = registers[p.results[i]];
        ++registers[free];
        if (p.run(inputs, registers) == p.count && registers[p.results[i]] != size) return false;
        --registers[free];
        p.run(inputs, registers);
      }
    }
    return true;
  }

  // What the minimal mode says of a step that failed.
  constexpr shape_failure failure(int failed, const int64_t* registers) const {
    if (failed == count) return {error_kind::unknown_size};
    const step s = steps[failed];
    shape_failure out{error_kind::overflow, {}, registers[s.b], registers[s.a]};
    if (s.kind == step_kind::check) {
      out.kind = kind_of(s.test);
    } else if (is_division(s.op)) {
      out.kind = error_kind::divisibility;
      if (out.expected < 1) out = {error_kind::lower_bound, {}, 1, out.expected};
    }
    return out;
  }

 private:
  constexpr bool is_free(int i, const int64_t* registers) const {
    return steps[i].kind == step_kind::quotient && registers[steps[i].a] == 0 && registers[steps[i].b] == 0;
  }

  constexpr int64_t gap(int i, const int64_t* registers) const {
    int64_t difference = 0;
    return compute(size_op::subtract, registers[steps[i].a], registers[steps[i].b], difference) ? difference : 0;
  }
};

}  // namespace conform::detail
