#pragma once

#include "conform/types/rule.hpp"

#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

#include "conform/contracts/common_shape.hpp"
#include "conform/contracts/kernel_arguments.hpp"
#include "conform/contracts/kernel_outputs.hpp"

namespace CONFORM_NAMESPACE {
namespace detail {

// The rule's side of a checked call: it picks its inputs and sizes out of the arguments, and gives its outputs.
// `Present` has a bit for each optional input that only run time knows to be there.
template <class Rule, int OutputParameters, class... Given>
struct rule_side {
  using definition = typename Rule::definition;
  using references = std::tuple<const Given&...>;

  static constexpr argument_sort sorts[] = {sort_of<Given>..., argument_sort::plain};
  static constexpr argument_roles<sizeof...(Given)> roles{
      sorts, signature_of<definition>, most_size_arguments(with_default_options<definition>()), OutputParameters};
  static constexpr unsigned all_present = (1U << roles.maybe_count) - 1;
  static constexpr auto cases = std::make_integer_sequence<unsigned, all_present + 1>();
  static constexpr auto positions = std::make_index_sequence<roles.rule_count>();

  template <unsigned Present, std::size_t At>
  CONFORM_DETAIL_INLINE static constexpr decltype(auto) input(const references& args, std::source_location where) {
    constexpr bool is_present = (Present & roles.maybe_bit[At]) != 0;
    return as_input<definition, int{At}, is_present>(std::get<roles.for_rule[At]>(args), where);
  }

  template <unsigned Present, std::size_t At>
  using input_t = std::remove_cvref_t<decltype(input<Present, At>(std::declval<references>(), {}))>;

  template <unsigned Present, std::size_t... At>
  static analysis<Rule, input_t<Present, At>...>* analysis_type(std::index_sequence<At...>);
  template <unsigned Present>
  using analysed = std::remove_pointer_t<decltype(analysis_type<Present>(positions))>;

  static constexpr bool follows_earlier_error() {
    if constexpr (std::is_empty_v<Rule>) return analysed<all_present>::follows_earlier_error;
    return false;
  }

  template <unsigned Present>
  static constexpr bool refutes() {
    if constexpr (std::is_empty_v<Rule>) return analysed<Present>::made.refuted;
    return false;
  }

  // Whether the types refute the rule whichever optional inputs are there, or whenever a certain one is.
  static constexpr bool is_refuted() {
    if constexpr (!refutes<all_present>()) {
      return false;
    } else {
      return []<unsigned... Present>(std::integer_sequence<unsigned, Present...>) {
        return all_present == 0 || ((refutes<Present>() ? 0U : Present) | ...) != all_present;
      }(cases);
    }
  }

  // Whether some output may have a size that no argument gives.
  static constexpr bool leaves_sizes_open() {
    if constexpr (std::is_empty_v<Rule>) {
      return []<unsigned... Present>(std::integer_sequence<unsigned, Present...>) {
        return ((analysed<Present>::made.missing_output >= 0) || ...);
      }(cases);
    }
    return false;
  }

  // What the rule gives for the inputs that are there, in a type that holds for any of them.
  CONFORM_DETAIL_INLINE static constexpr auto outputs([[maybe_unused]] const Rule& rule,
                                                      [[maybe_unused]] const references& args,
                                                      [[maybe_unused]] std::source_location where) {
    if constexpr (is_refuted() || follows_earlier_error()) {
      return declared_t<signature_of<definition>, refuted_shape>();
    } else if constexpr (all_present == 0) {
      return call<0>(rule, args, where, positions);
    } else {
      return call_case<typename decltype(common_from<0>())::type, 0>(present(args, positions), rule, args, where);
    }
  }

 private:
  template <std::size_t... At>
  CONFORM_DETAIL_INLINE static constexpr unsigned present(const references& args, std::index_sequence<At...>) {
    return ((is_there(std::get<roles.for_rule[At]>(args)) ? roles.maybe_bit[At] : 0U) | ...);
  }

  template <unsigned Present, std::size_t... At>
  CONFORM_DETAIL_INLINE static constexpr auto call([[maybe_unused]] const Rule& rule,
                                                   [[maybe_unused]] const references& args, std::source_location where,
                                                   std::index_sequence<At...>) {
    if constexpr (!std::is_empty_v<Rule>) {
      using type = declared_t<signature_of<definition>, any_shape>;
      plan_key key;
      return run_unplanned<type, type>(run_rule, {rule.erased(), descriptors<input_t<Present, At>...>, sizeof...(At)},
                                       nullptr, key, where, input<Present, At>(args, where)...);
    } else if constexpr (refutes<Present>()) {
      // Only the rule on the real sizes can put them in the message.
      plan_key key;
      run_unplanned<any_shapes, any_shapes>(run_rule, analysed<Present>::site(), nullptr, key, where,
                                            input<Present, At>(args, where)...);
    } else {
      using typed = typed_call<Rule, input_t<Present, At>...>;
      return typed::template run<typename typed::type>(where, input<Present, At>(args, where)...);
    }
  }

  // The type for the outputs of the cases from `Present` on, and `Earlier`. It is void until one is not refuted.
  template <unsigned Present, class Earlier = void>
  static constexpr auto common_from() {
    if constexpr (Present > all_present) {
      return std::type_identity<Earlier>();
    } else if constexpr (refutes<Present>()) {
      return common_from<Present + 1, Earlier>();
    } else {
      using own = decltype(call<Present>(std::declval<Rule>(), std::declval<references>(), {}, positions));
      return common_from<Present + 1,
                         common_outputs_t<std::conditional_t<std::is_void_v<Earlier>, own, Earlier>, own>>();
    }
  }

  template <class Outputs, unsigned Present>
  CONFORM_DETAIL_INLINE static constexpr Outputs call_case([[maybe_unused]] unsigned found, const Rule& rule,
                                                           const references& args, std::source_location where) {
    if constexpr (Present < all_present) {
      if (found != Present) return call_case<Outputs, Present + 1>(found, rule, args, where);
    }
    if constexpr (refutes<Present>()) {
      call<Present>(rule, args, where, positions);
      throw_misuse(words_of<analysed<Present>>.chars, where);  // the real sizes fit, but the names do not
    } else {
      return as_common<Outputs>(call<Present>(rule, args, where, positions));
    }
  }
};

// A rule and a kernel on the arguments that a caller gave, whose types are as forwarded.
template <class Rule, class Kernel, class... Given>
struct checked_call {
  static constexpr signature_view signature = signature_of<typename Rule::definition>;
  static constexpr bool is_raw = !kernel_takes<Kernel, false, Given...>;
  static constexpr bool returns_void = std::is_void_v<kernel_result_t<Kernel, is_raw, Given...>>;
  static constexpr int output_parameters = returns_void ? signature.output_count : 0;
  using side = rule_side<Rule, output_parameters, std::remove_cvref_t<Given>...>;

  template <class... Padding>
  CONFORM_DETAIL_INLINE static constexpr auto run(const Rule& rule, Kernel& kernel, Given&&... args,
                                                  std::source_location where, const Padding&...) {
    static_assert(side::roles.has_outputs,
                  "a kernel that returns void takes a tensor for each output, after its inputs");
    const typename side::references all(args...);
    const auto expected = side::outputs(rule, all, where);
    if constexpr (returns_void) {
      check_parameters(expected, all, where, std::make_index_sequence<output_parameters>());
      kernel(bare<is_raw>(std::forward<Given>(args))...);
    } else if constexpr (signature.output_count == 0) {
      return kernel(bare<is_raw>(std::forward<Given>(args))...);
    } else {
      return checked_results(expected, kernel(bare<is_raw>(std::forward<Given>(args))...), where);
    }
  }

 private:
  template <int Index, bool IsParameter>
  using terms = output_terms<signature_of<typename Rule::definition>, Index, IsParameter>;

  template <class Expected, std::size_t... At>
  CONFORM_DETAIL_INLINE static constexpr void check_parameters([[maybe_unused]] const Expected& expected,
                                                               [[maybe_unused]] const auto& all,
                                                               [[maybe_unused]] std::source_location where,
                                                               std::index_sequence<At...>) {
    static_assert(!signature.variadic_outputs(), "a kernel with any number of outputs must return them");
    [[maybe_unused]] constexpr bool open = side::leaves_sizes_open();
    [[maybe_unused]] constexpr std::size_t first = side::roles.first_output;
    if constexpr (shape_like<Expected>) {
      check_output<terms<0, true>, open>(expected, std::get<first>(all), where);
    } else {
      (check_output<terms<At, true>, open>(std::get<At>(expected), std::get<first + At>(all), where), ...);
    }
  }

  template <class Expected, class Made>
  CONFORM_DETAIL_INLINE static constexpr auto checked_results(const Expected& expected, Made&& made,
                                                              std::source_location where) {
    [[maybe_unused]] constexpr bool open = side::leaves_sizes_open();
    if constexpr (shape_like<Expected>) {
      const auto refined = check_output<terms<0, false>, open>(expected, made, where);
      return carrying(std::forward<Made>(made), refined);
    } else if constexpr (std::same_as<Expected, any_shapes>) {
      check_outputs<signature_of<typename Rule::definition>>(expected, made, where);
      return std::forward<Made>(made);
    } else {
      static_assert(std::tuple_size_v<std::remove_cvref_t<Made>> == std::tuple_size_v<Expected>,
                    "the kernel must return a tensor for each output");
      return [&]<std::size_t... At>(std::index_sequence<At...>) CONFORM_DETAIL_INLINE {
        const std::tuple refined{
            check_output<terms<At, false>, open>(std::get<At>(expected), std::get<At>(made), where)...};
        return std::tuple{carrying(std::get<At>(std::forward<Made>(made)), std::get<At>(refined))...};
      }(std::make_index_sequence<std::tuple_size_v<Expected>>());
    }
  }
};

template <class Kernel, class... Given>
struct kernel_call {
  static constexpr bool is_well_formed =
      requires { requires kernel_takes<Kernel, false, Given...> || kernel_takes<Kernel, true, Given...>; };
};

template <class Kernel, class... Types>
concept kernel_for = with_given<kernel_call<Kernel>, Types...>::is_well_formed;

template <class Rule, int Count>
struct wrong_arguments {
  static constexpr text words() {
    const signature_view& signature = signature_of<typename Rule::definition>;
    text out = text::of(signature.name, ": the kernel cannot be called with ", Count == 1 ? "this " : "these ",
                        counted(Count, "argument"), "; the rule ", signature.arity());
    for (int i = 0; i < signature.size_count; ++i) out.append(i > 0 ? ", " : " and then ", signature.variables[i]);
    return out;
  }
};

// Has a type only if the kernel does not take these arguments.
template <class Rule, class Kernel, class... Given>
  requires(!kernel_for<const Kernel, Given...> && !kernel_for<Kernel, Given...>)
struct uncallable {
  using type = std::remove_pointer_t<decltype(pieces_of<wrong_arguments<Rule, sizeof...(Given)>>())>;
};

}  // namespace detail

// What `checked` gives. It checks its inputs, calls the kernel on bare tensors, and checks what that made.
template <class Rule, class Kernel>
class checked_function {
 public:
  constexpr checked_function(Rule rule, Kernel kernel) : rule_(std::move(rule)), kernel_(std::move(kernel)) {}

  // A `shaped_view` that holds the result, a std::tuple of them, or nothing for a kernel that returns nothing.
  CONFORM_DETAIL_TEMPLATE
  requires detail::kernel_for<const Kernel, CONFORM_DETAIL_TYPES> CONFORM_DETAIL_INLINE constexpr auto operator()(
      CONFORM_DETAIL_ANY_PARAMETERS) const {
    using call = detail::with_given<detail::checked_call<Rule, const Kernel>, CONFORM_DETAIL_TYPES>;
    using side = typename call::side;
    if constexpr (side::is_refuted() && !side::follows_earlier_error()) {
      using analysis = typename side::template analysed<side::all_present>;
      static_assert(detail::shape_mistake<detail::words_of<analysis>>::reported);
    }
    return call::run(rule_, kernel_, CONFORM_DETAIL_FORWARDED);
  }

  // The same for a function object that changes when it is called.
  CONFORM_DETAIL_TEMPLATE
  requires(!detail::kernel_for<const Kernel, CONFORM_DETAIL_TYPES> &&
           detail::kernel_for<Kernel, CONFORM_DETAIL_TYPES>) constexpr auto
  operator()(CONFORM_DETAIL_ANY_PARAMETERS) {
    const auto forwarder =
        [this]<class... Args>(Args&&... args) -> decltype(std::declval<Kernel&>()(std::forward<Args>(args)...)) {
      return kernel_(std::forward<Args>(args)...);
    };
    return checked_function<Rule, decltype(forwarder)>(rule_, forwarder)(CONFORM_DETAIL_FORWARDED);
  }

  template <class... Given, class Why = typename detail::uncallable<Rule, Kernel, Given...>::type>
  void operator()(Given&&...) const = delete;  // `Why` says what is wrong

 private:
  [[no_unique_address]] Rule rule_;
  [[no_unique_address]] Kernel kernel_;
};

// A function with a contract: checked<"linear(x: [..., I], w: [O, I]) -> [..., O]">(linear_kernel).
template <fixed_string Signature, std::move_constructible Kernel>
constexpr auto checked(Kernel kernel) {
  return checked_function(rule<Signature>, std::move(kernel));
}

// The same from a rule: checked<ops::linear>(linear_kernel).
template <shape_rule auto Rule, std::move_constructible Kernel>
constexpr auto checked(Kernel kernel) {
  return checked_function(Rule, std::move(kernel));
}

// The same from a rule whose options are known only at run time.
template <class Definition, std::move_constructible Kernel>
constexpr auto checked(const configured_rule<Definition>& configured, Kernel kernel) {
  return checked_function(configured, std::move(kernel));
}

}  // namespace CONFORM_NAMESPACE
