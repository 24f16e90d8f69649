#pragma once

#include "conform/types/rule.hpp"

#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

#include "conform/contracts/kernel_arguments.hpp"
#include "conform/contracts/typed_contract.hpp"

namespace conform {
namespace detail {

// The contract on output `Index` of a kernel. What it returns is the kernel's fault, and a parameter the caller's.
template <const signature_view& Signature, int Index, bool IsParameter>
struct output_terms {
  struct title {
    static constexpr text words() {
      return text::of(Signature.name, IsParameter ? "" : ": the kernel returned a wrong shape");
    }
  };
  struct subject {
    static constexpr text words() {
      if (!Signature.output(Index).name.empty() && !Signature.output(Index).variadic)
        return Signature.output(Index).name;
      text name = IsParameter ? "out" : "result";
      if (Signature.output_count > 1 || Signature.variadic_outputs()) name.append('[', Index, ']');
      return name;
    }
  };

  static constexpr std::string_view name = words_of<subject>.view();
  static constexpr std::string_view brief_name = words_of<title>.view();
  static constexpr stored_options<contract_terms> stored{{}, {.title = brief_name}};

  static constexpr const signature_view& parsed_signature() { return signature_of<contract>; }
  static constexpr erased_rule erased() { return erase<contract>(&stored); }
};

// A size that no argument gives, such as the K of `nonzero(x) -> [K]`, is whatever the kernel made it.
template <class Expected, class Actual>
constexpr Expected completed(const Expected& expected, const Actual& actual) {
  constexpr argument_descriptor type = describe<Expected>::argument;
  int64_t sizes[describe<Expected>::held + 1]{};
  for (int axis = 0, slot = 0; axis < type.count; ++axis) {
    if (type.dims[axis].size >= 0) continue;
    sizes[slot] = shape_access::held(expected)[slot];
    if (sizes[slot] < 0) sizes[slot] = actual.rank() == type.count ? std::optional(actual[axis]).value_or(0) : 0;
    ++slot;
  }
  return [&]<std::size_t... Slot>(std::index_sequence<Slot...>) {
    return Expected(unchecked, sizes[Slot]...);
  }(std::make_index_sequence<describe<Expected>::held>());
}

template <class Terms, bool MayBeOpen, class Expected, class T>
[[gnu::always_inline]] constexpr auto check_output(const Expected& expected, const T& output,
                                                   std::source_location where) {
  using agreement = typed_contract<Terms, Expected, shape_near_t<static_rank<Expected>, T>>;
  if constexpr (agreement::is_mistake) static_assert(shape_mistake<words_of<agreement>>::reported);
  const auto actual = shape_near<static_rank<Expected>>(output, Terms::name, where);
  if constexpr (MayBeOpen && static_rank<Expected> > 0) {
    return agreement::run(completed(expected, actual), actual, Terms::name, where);
  } else {
    return agreement::run(expected, actual, Terms::name, where);
  }
}

// A rule and a kernel on the arguments that a caller gave, whose types are as forwarded.
template <class Rule, class Kernel, class... Given>
struct checked_call {
  using definition = typename Rule::definition;
  using references = std::tuple<const std::remove_reference_t<Given>&...>;
  static constexpr const signature_view& signature = signature_of<definition>;

  static constexpr bool is_raw = !std::is_invocable_v<Kernel&, decltype(bare<false>(std::declval<Given>()))...>;
  static constexpr bool is_well_formed =
      !is_raw || std::is_invocable_v<Kernel&, decltype(bare<true>(std::declval<Given>()))...>;

  template <class Returned>
  struct with_result {
    static constexpr argument_sort sorts[] = {sort_of<std::remove_cvref_t<Given>>..., argument_sort::plain};
    static constexpr int parameters = std::is_void_v<Returned> ? signature.output_count : 0;
    static constexpr argument_roles<sizeof...(Given)> roles{
        sorts, signature, most_size_arguments(with_default_options<definition>()), parameters};
    static constexpr unsigned all_present = (1U << roles.maybe_count) - 1;
    static constexpr auto positions = std::make_index_sequence<roles.rule_count>();

    template <unsigned Present, std::size_t I>
    [[gnu::always_inline]] static constexpr decltype(auto) input(const references& args, std::source_location where) {
      return as_input < (Present << 1U >> roles.maybe_bit[I] & 1U) != 0 > (std::get<roles.for_rule[I]>(args), where);
    }

    template <unsigned Present, std::size_t... I>
    static auto call_type(std::index_sequence<I...>)
        -> typed_call<Rule, std::remove_cvref_t<decltype(input<Present, I>(std::declval<references>(), {}))>...>*;
    template <class... Args>
    static auto analysis_type(typed_call<Rule, Args...>*) -> analysis<Rule, Args...>*;

    template <unsigned Present>
    using analysed = std::remove_pointer_t<decltype(analysis_type(decltype(call_type<Present>(positions))()))>;

    // The rule's outputs, with those optional inputs present.
    template <unsigned Present, std::size_t... I>
    [[gnu::always_inline]] static constexpr auto outputs([[maybe_unused]] const Rule& rule,
                                                         [[maybe_unused]] const references& args,
                                                         std::source_location where, std::index_sequence<I...>) {
      if constexpr (!std::is_empty_v<Rule>) {
        using type = declared_t<signature_of<definition>, any_shape>;
        plan_key key;
        return run_unplanned<type, type>(
            run_rule,
            {rule.erased(), descriptors<std::remove_cvref_t<decltype(input<Present, I>(args, where))>...>,
             sizeof...(I)},
            nullptr, key, where, input<Present, I>(args, where)...);
      } else if constexpr (analysed<Present>::made.refuted) {
        plan_key key;
        return run_unplanned<any_shapes, any_shapes>(run_rule, analysed<Present>::site(), nullptr, key, where,
                                                     input<Present, I>(args, where)...);
      } else {
        using call = std::remove_pointer_t<decltype(call_type<Present>(positions))>;
        return call::template run<typename call::type>(where, input<Present, I>(args, where)...);
      }
    }

    // The outputs' types cannot depend on which optional inputs are there, so they come from a call with none.
    template <unsigned... Present, std::size_t... I>
    [[gnu::always_inline]] static constexpr void check_optional(const Rule& rule, const references& args,
                                                                std::source_location where,
                                                                std::integer_sequence<unsigned, Present...>,
                                                                std::index_sequence<I...>) {
      unsigned present = 0;
      const auto note = [&](const auto& given, int bit) {
        if constexpr (maybe_tensor<std::remove_cvref_t<decltype(given)>>) present |= given ? 1U << bit >> 1U : 0U;
      };
      (note(std::get<roles.for_rule[I]>(args), roles.maybe_bit[I]), ...);
      ((present == Present + 1 ? void(outputs<Present + 1>(rule, args, where, positions)) : void()), ...);
    }

    static constexpr bool may_be_open = [] {
      if constexpr (std::is_empty_v<Rule>) return analysed<0>::made.missing_output >= 0;
      return false;
    }();

    template <int Index, bool IsParameter>
    [[gnu::always_inline]] static constexpr auto check(const auto& expected, const auto& output,
                                                       std::source_location where) {
      return check_output<output_terms<signature_of<definition>, Index, IsParameter>, may_be_open>(expected, output,
                                                                                                   where);
    }

    [[gnu::always_inline]] static constexpr auto run(const Rule& rule, Kernel& kernel, Given&&... args,
                                                     std::source_location where, const auto&...) {
      static_assert(roles.has_outputs, "a kernel that returns void takes a tensor for each output, after its inputs");
      const references all(args...);
      if constexpr (all_present > 0)
        check_optional(rule, all, where, std::make_integer_sequence<unsigned, all_present>(), positions);
      const auto expected = outputs<0>(rule, all, where, positions);
      using expected_type = std::remove_const_t<decltype(expected)>;
      if constexpr (std::is_void_v<Returned> && shape_like<expected_type>) {
        check<0, true>(expected, std::get<roles.first_output>(all), where);
        kernel(bare<is_raw>(std::forward<Given>(args))...);
      } else if constexpr (std::is_void_v<Returned>) {
        static_assert(!signature.variadic_outputs(), "a kernel with any number of outputs must return them");
        [&]<std::size_t... I>(std::index_sequence<I...>) CONFORM_DETAIL_INLINE {
          (check<I, true>(std::get<I>(expected), std::get<roles.first_output + I>(all), where), ...);
        }(std::make_index_sequence<parameters>());
        kernel(bare<is_raw>(std::forward<Given>(args))...);
      } else {
        Returned made = kernel(bare<is_raw>(std::forward<Given>(args))...);
        if constexpr (signature.output_count == 0) {
          return made;
        } else if constexpr (shape_like<expected_type>) {
          const auto refined = check<0, false>(expected, made, where);
          return carrying(std::forward<Returned>(made), refined);
        } else if constexpr (std::same_as<expected_type, any_shapes>) {
          check_list(expected, made, where);
          return made;
        } else {
          static_assert(std::tuple_size_v<std::remove_cvref_t<Returned>> == std::tuple_size_v<expected_type>,
                        "the kernel must return a tensor for each output");
          return [&]<std::size_t... I>(std::index_sequence<I...>) CONFORM_DETAIL_INLINE {
            const std::tuple refined{check<I, false>(std::get<I>(expected), std::get<I>(made), where)...};
            return std::tuple{carrying(std::get<I>(std::forward<Returned>(made)), std::get<I>(refined))...};
          }(std::make_index_sequence<std::tuple_size_v<expected_type>>());
        }
      }
    }

    static constexpr void check_list(const any_shapes& expected, const auto& made, std::source_location where) {
      const auto count = static_cast<int>(std::size(made));
      if (expected.count_is_known && count != expected.size()) {
        throw_shape_error({.kind = error_kind::structure,
                           .rule = output_terms<signature_of<definition>, 0, false>::brief_name,
                           .input = "the number of results",
                           .expected = text::of(expected.size()),
                           .actual = text::of(count)},
                          where);
      }
      using terms = output_terms<signature_of<definition>, 0, false>;
      auto output = std::begin(made);
      for (int i = 0; i < expected.size(); ++i, ++output) {
        typed_contract<terms, any_shape, decltype(shape_of(*output))>::run(expected[i], shape_of(*output),
                                                                           text::of("result[", i, ']'), where);
      }
    }
  };
};

template <class Call>
struct resolved_call;
template <class Rule, class Kernel, class... Given>
struct resolved_call<checked_call<Rule, Kernel, Given...>> {
  using call = checked_call<Rule, Kernel, Given...>;
  using type = typename call::template with_result<
      std::invoke_result_t<Kernel&, decltype(bare<call::is_raw>(std::declval<Given>()))...>>;
};

// Whether the types refute the rule, with every optional input present.
template <class Rule, class Call>
concept refuted_kernel = std::is_empty_v<Rule> && (Call::template analysed<Call::all_present>::made.refuted ||
                                                   Call::template analysed<0>::follows_earlier_error);

}  // namespace detail

// What `checked` gives. It checks its inputs, calls the kernel on bare tensors, and checks what that made.
template <class Rule, class Kernel>
class checked_function {
 public:
  constexpr checked_function(Rule rule, Kernel kernel) : rule_(std::move(rule)), kernel_(std::move(kernel)) {}

  // A `shaped_view` that holds the result, a std::tuple of them, or nothing for a kernel that returns nothing.
  CONFORM_DETAIL_TEMPLATE
  requires detail::with_given<detail::checked_call<Rule, const Kernel>, CONFORM_DETAIL_TYPES>::is_well_formed
      [[gnu::always_inline]] constexpr auto
      operator()(CONFORM_DETAIL_ANY_PARAMETERS) const {
    using call = typename detail::resolved_call<
        detail::with_given<detail::checked_call<Rule, const Kernel>, CONFORM_DETAIL_TYPES>>::type;
    if constexpr (detail::refuted_kernel<Rule, call>) {
      using analysis = typename call::template analysed<call::all_present>;
      if constexpr (!analysis::follows_earlier_error)
        static_assert(detail::shape_mistake<detail::words_of<analysis>>::reported);
      return detail::declared_t<detail::signature_of<typename Rule::definition>, detail::refuted_shape>();
    } else {
      return call::run(rule_, kernel_, CONFORM_DETAIL_FORWARDED);
    }
  }

  // The same for a function object that changes when it is called.
  CONFORM_DETAIL_TEMPLATE
  requires(!detail::with_given<detail::checked_call<Rule, const Kernel>, CONFORM_DETAIL_TYPES>::is_well_formed &&
           detail::with_given<detail::checked_call<Rule, Kernel>, CONFORM_DETAIL_TYPES>::is_well_formed) constexpr auto
  operator()(CONFORM_DETAIL_ANY_PARAMETERS) {
    const auto forwarder =
        [this]<class... Args>(Args&&... args) -> decltype(std::declval<Kernel&>()(std::forward<Args>(args)...)) {
      return kernel_(std::forward<Args>(args)...);
    };
    return checked_function<Rule, decltype(forwarder)>(rule_, forwarder)(CONFORM_DETAIL_FORWARDED);
  }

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

}  // namespace conform
