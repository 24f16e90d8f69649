#pragma once

#include <boost/mp11/list.hpp>
#include <cstddef>
#include <tuple>
#include <utility>

#include "conform/types/argument.hpp"
#include "conform/types/execute.hpp"
#include "conform/types/lift.hpp"

namespace conform::detail {

// One output is itself; any other number is a tuple, as are the outputs of a variadic rule.
template <bool Bare, class... Outputs>
using bundle_t =
    std::conditional_t<Bare && sizeof...(Outputs) == 1, boost::mp11::mp_front<boost::mp11::mp_list<Outputs..., void>>,
                       std::tuple<Outputs...>>;

// Not mp_repeat_c, whose header adds a twentieth to the time that a rule takes to include.
template <class Shape, class Indices>
struct tuple_of;
template <class Shape, int... I>
struct tuple_of<Shape, std::integer_sequence<int, I...>> {
  using type = std::tuple<std::enable_if_t<I >= 0, Shape>...>;
};

// As many `Shape`s as the signature has outputs.
template <const signature_view& Signature, class Shape>
using declared_t = std::conditional_t<
    Signature.variadic_outputs(), any_shapes,
    std::conditional_t<Signature.output_count == 1 || Signature.malformed, Shape,
                       typename tuple_of<Shape, std::make_integer_sequence<int, Signature.output_count>>::type>>;

template <class... Args>
inline constexpr argument_descriptor descriptors[] = {describe<Args>::argument..., {}};

// Where the arguments hold their run-time sizes.
template <class... Args>
struct gathered {
  static constexpr std::size_t count = (std::size_t{0} + ... + describe<Args>::held);
  const int64_t* places[count + 1];

  [[gnu::always_inline]] constexpr explicit gathered(const Args&... args) {
    [[maybe_unused]] const int64_t** next = places;
    (gather(args, next, std::make_index_sequence<describe<Args>::held>()), ...);
  }

  template <class Arg, std::size_t... I>
  [[gnu::always_inline]] static constexpr void gather([[maybe_unused]] const Arg& arg,
                                                      [[maybe_unused]] const int64_t**& out,
                                                      std::index_sequence<I...>) {
    ((*out++ = shape_access::held(arg) + I), ...);
  }
};

// The sizes themselves, for the engine. A cold path takes a copy, so that no argument needs an address of its own.
template <std::size_t Count>
struct copied_sizes {
  int64_t values[Count + 1]{};

  [[gnu::always_inline]] constexpr explicit copied_sizes(const int64_t* const* places)
      : copied_sizes(places, std::make_index_sequence<Count>()) {}

  template <std::size_t... I>
  [[gnu::always_inline]] constexpr copied_sizes([[maybe_unused]] const int64_t* const* places,
                                                std::index_sequence<I...>)
      : values{*places[I]...} {}
};

template <class... Args>
constexpr result<any_shapes> run_engine_on(const call_site& site, const Args&... args) {
  const copied_sizes<gathered<Args...>::count> sizes(gathered<Args...>(args...).places);
  const any_shape* shapes[sizeof...(Args) + 1]{};
  int count = 0;
  [[maybe_unused]] const auto note = [&]<class Arg>(const Arg& arg) {
    if constexpr (std::is_base_of_v<any_shape, Arg>) shapes[count++] = &arg;
  };
  (note(args), ...);
  return compiled_once<&run_engine>::call(site, {sizes.values, shapes});
}

// Turns the engine's outputs into `Outputs`, which holds real sizes wherever it has a rank.
template <class Outputs>
class output_converter {
 public:
  static constexpr result<Outputs> convert(result<any_shapes> outputs, const signature_view& signature) {
    if (!outputs) return outputs.error();
    if constexpr (std::same_as<Outputs, any_shapes>) {
      return outputs;
    } else if constexpr (shape_like<Outputs>) {
      return each(*outputs, signature, boost::mp11::mp_list<Outputs>(), std::index_sequence<0>());
    } else {
      return each(*outputs, signature, boost::mp11::mp_rename<Outputs, boost::mp11::mp_list>(),
                  std::make_index_sequence<std::tuple_size_v<Outputs>>());
    }
  }

 private:
  template <class... Shapes, std::size_t... I>
  static constexpr result<Outputs> each(any_shapes& outputs, const signature_view& signature,
                                        boost::mp11::mp_list<Shapes...>, std::index_sequence<I...>) {
    const argument_descriptor* const wanted = descriptors<Shapes...>;
    for (int i = 0; i < static_cast<int>(sizeof...(I)); ++i) {
      for (int axis = 0; axis < wanted[i].count; ++axis) {
        if (wanted[i].dims[axis].size >= 0 || outputs[i][axis]) continue;
        return unknown_output(signature, i, axis, "a typed shape holds real sizes, so use infer on partial shapes");
      }
    }
    return Outputs(one<Shapes>(outputs[static_cast<int>(I)], std::make_index_sequence<describe<Shapes>::held>())...);
  }

  template <class Shape, std::size_t... Slot>
  static constexpr Shape one(any_shape& output, std::index_sequence<Slot...>) {
    if constexpr (std::is_base_of_v<any_shape, Shape>) {
      return Shape(std::move(output));
    } else {
      constexpr argument_descriptor wanted = describe<Shape>::argument;
      int64_t sizes[sizeof...(Slot) + 1]{};
      for (int axis = 0, slot = 0; axis < wanted.count; ++axis) {
        if (wanted.dims[axis].size < 0) sizes[slot++] = output[axis].value_or(0);
      }
      return Shape(unchecked, sizes[Slot]...);
    }
  }
};

// A rule on one combination of types. The compiler runs the rule once, here, and keeps the plan.
template <class Rule, class... Args>
struct analysis {
  static constexpr call_site site() { return {Rule::erased(), descriptors<Args...>, sizeof...(Args)}; }
  static constexpr plan made = planner::make(site());

  // The same as `made.refuted`, at less cost where no plan is wanted.
  static constexpr bool is_refuted = refutes(site());

  // An argument comes from a call that has already been reported.
  static constexpr bool is_aftermath = (std::is_same_v<Args, refuted_shape> || ...);

  // Worded only when someone will read it.
  static constexpr text words() {
    if (const lowered_call call(site(), nullptr, false); call.c.failed()) return call.c.status().error().message();
    const plan missed = planner::make(site());
    return unknown_output(*site().rule.signature, missed.missing_output, missed.missing_axis,
                          "pass the size, or a shape that holds its names")
        .message();
  }
};

template <class Analysis, bool Bare, class Indices = std::make_integer_sequence<int, Analysis::made.output_count>>
struct outputs_of;

template <class Analysis, bool Bare, int... Output>
struct outputs_of<Analysis, Bare, std::integer_sequence<int, Output...>> {
  using type =
      std::conditional_t<Analysis::made.is_list, any_shapes, bundle_t<Bare, lift_t<Analysis::made, Output>...>>;

  [[gnu::always_inline]] static constexpr type from([[maybe_unused]] const int64_t* registers) {
    return type(one<Analysis::made.outputs[Output].same_as>(
        registers, std::make_integer_sequence<int, Analysis::made.outputs[Output].result_count>())...);
  }

 private:
  template <int Index, int... Result>
  [[gnu::always_inline]] static constexpr auto one([[maybe_unused]] const int64_t* registers,
                                                   std::integer_sequence<int, Result...>) {
    constexpr int first = Analysis::made.outputs[Index].first_result;
    return lift_t<Analysis::made, Index>(
        unchecked, registers[std::integral_constant<int, Analysis::made.results[first + Result]>::value]...);
  }
};

// What a rule's call does when its plan fails.
template <bool Throws>
struct diagnosing {
  call_site (*site)();

  template <class Returned>
  [[gnu::always_inline]] constexpr Returned operator()(const int64_t* sizes) const {
    if constexpr (Throws) {
      throw_diagnosis(site(), sizes);
    } else {
      return Returned(outcome(compiled_once<&diagnose>::call(site(), sizes)));
    }
  }
};

// The run-time side of a call that was not refuted.
template <class Rule, class... Args>
struct typed_call {
  using analysed = analysis<Rule, Args...>;
  using outputs = outputs_of<analysed, !Rule::parsed_signature().variadic_outputs()>;
  using type = typename outputs::type;

  // Runs the plan. If it fails, returns `fail(sizes)`. With `Signed`, so does a negative size.
  template <class Returned, bool Signed = false, class Fail>
  [[gnu::always_inline]] static constexpr Returned run_or([[maybe_unused]] const Fail& fail, const Args&... args) {
    constexpr std::size_t steps = analysed::made.step_count;
    const gathered<Args...> held(args...);
    int64_t registers[steps + 1]{};
    [[maybe_unused]] const bool passed =
        run_plan<analysed::made>(held.places, registers, std::make_index_sequence<steps>()) &&
        are_sizes(held.places, std::make_index_sequence<Signed ? gathered<Args...>::count : 0>());
    if constexpr (analysed::made.can_fail || (Signed && gathered<Args...>::count > 0)) {
      if (!passed) [[unlikely]] {
        return fail.template operator()<Returned>(copied_sizes<gathered<Args...>::count>(held.places).values);
      }
    }
    return outputs::from(registers);
  }

  // Returns `type`, throwing on failure, or `result<type>`.
  template <class Returned>
  [[gnu::always_inline]] static constexpr Returned run(const Args&... args) {
    constexpr bool throws = std::same_as<Returned, type>;
    if constexpr (!analysed::made.runs_engine) {
      return run_or<Returned>(diagnosing<throws>{&analysed::site}, args...);
    } else if constexpr (throws) {
      return *run<result<type>>(args...);
    } else {
      return output_converter<type>::convert(run_engine_on(analysed::site(), args...), Rule::parsed_signature());
    }
  }
};

}  // namespace conform::detail
