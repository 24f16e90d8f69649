#pragma once

#include <cstddef>
#include <utility>

#include "conform/types/plan.hpp"

// The run-time half of a typed call: its plan, unrolled, and the cold paths that run the rule itself.
namespace conform::detail {

// Flattened, so that the switches in `perform` fold away at any level of optimisation.
template <step Step>
[[gnu::flatten]] constexpr bool run_step(const int64_t* const* sizes, const int64_t* registers, int64_t& out) {
  if constexpr (Step.kind == step_kind::input) {
    out = *sizes[Step.value];
    return true;
  } else if constexpr (Step.kind == step_kind::constant) {
    out = Step.value;
    return true;
  } else {
    return perform(Step, registers[Step.a], registers[Step.b], out);
  }
}

// Ends a plan. The fence emits no instruction. It keeps each check a plain compare and branch, and makes the cold
// path read the sizes again instead of having the hot path hold them all in registers.
[[gnu::always_inline]] constexpr bool stop() {
  if (!std::is_constant_evaluated()) __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return false;
}

template <const plan& Plan, std::size_t... I>
[[gnu::always_inline]] constexpr bool run_plan([[maybe_unused]] const int64_t* const* sizes,
                                               [[maybe_unused]] int64_t* registers, std::index_sequence<I...>) {
  return ((run_step<Plan.steps[I]>(sizes, registers, registers[I]) || stop()) && ...);
}

template <std::size_t... I>
[[gnu::always_inline]] constexpr bool are_sizes([[maybe_unused]] const int64_t* const* sizes,
                                                std::index_sequence<I...>) {
  return ((*sizes[I] >= 0) && ...);
}

constexpr diagnostic unknown_output(const signature_view& signature, int output, int axis, std::string_view why) {
  const std::string_view name = signature.output(output).name;
  return {.kind = error_kind::unknown_size,
          .rule = signature.name,
          .note = text::of("axis ", axis, " of output ", either(name.empty(), text::of(output), name),
                           " cannot be computed from the arguments; ", why)};
}

// The rule's outputs for real arguments.
[[gnu::noinline]] constexpr result<any_shapes> run_engine(const call_site& site, call_values values) {
  lowered_call call(site, &values, false);
  if (call.c.failed()) return call.c.status().error();
  for (const int slot : call.integer_slots) call.e.require_size({call.slots[slot], -1});
  if (call.c.failed()) {
    diagnostic error = call.c.status().error();
    error.rule = site.rule.signature->name;
    return error;
  }
  return snapshot(call.c, call.outputs);
}

// Whether an argument is empty although its other sizes multiply past 2^63. The rule sees the 0 first; a plan cannot.
constexpr bool has_vast_empty_shape(const call_site& site, const int64_t* sizes) {
  for (int i = 0, slot = 0; i < site.count; ++i) {
    bool empty = false;
    bool vast = false;
    int64_t product = 1;
    for (int axis = 0; axis < site.arguments[i].count; ++axis) {
      const int64_t fixed = site.arguments[i].dims[axis].size;
      const int64_t size = fixed < 0 ? sizes[slot++] : fixed;
      empty = empty || size == 0;
      vast = vast || (size != 0 && !compute(size_op::multiply, product, size, product));
    }
    if (empty && vast) return true;
  }
  return false;
}

// Why a plan failed. Its verdict is final, even in the few cases that the rule cannot see from numbers alone.
[[gnu::cold, gnu::noinline]] constexpr diagnostic* diagnose(const call_site& site, const int64_t* sizes) {
  const result<any_shapes> outputs = run_engine(site, {sizes});
  if (!outputs) return new diagnostic(outputs.error());
  for (int i = 0; i < outputs->size(); ++i) {
    for (int axis = 0; axis < (*outputs)[i].rank().value_or(0); ++axis) {
      if (!(*outputs)[i][axis])
        return new diagnostic(unknown_output(*site.rule.signature, i, axis, "any size would fit"));
    }
  }
  diagnostic error{.kind = error_kind::size,
                   .rule = site.rule.signature->name,
                   .note = "the sizes break a promise that their names make:"};
  if (has_vast_empty_shape(site, sizes)) {
    error.kind = error_kind::overflow;
    error.note = "the sizes of an empty shape, without its zeros, multiply past 64 bits:";
  }
  for (int i = 0, slot = 0; i < site.count; ++i) {
    const argument_descriptor& argument = site.arguments[i];
    const text shape = shape_text(argument.element, argument.count, [&](int axis) {
      const dim_descriptor& dim = argument.dims[axis];
      return size_text(dim.symbol, true, dim.size < 0 ? sizes[slot++] : dim.size);
    });
    error.note.append(i > 0 ? ';' : ' ', either(argument.kind != argument_kind::absent, shape, "-"));
  }
  return new diagnostic(error);
}

// If the compiler points here, a check failed in a constant expression: `check` gives its diagnostic.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_diagnosis(const call_site& site, const int64_t* sizes) {
  const outcome error(compiled_once<&diagnose>::call(site, sizes));
  throw_shape_error(*error.get());
}

}  // namespace conform::detail
