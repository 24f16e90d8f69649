#pragma once

#include "conform/types/rule.hpp"

#include <boost/mp11/algorithm.hpp>
#include <source_location>
#include <string_view>
#include <type_traits>
#include <utility>

#include "conform/contracts/ledger.hpp"

// A contract as a typed call: refuted by the compiler, or else planned by it.
namespace conform {

// What a contract can be put on: a tensor, or a shape.
template <class T>
concept has_shape = tensor_like<std::remove_cvref_t<T>> || shape_like<std::remove_cvref_t<T>>;

namespace detail {

// The contract rule with terms that the compiler knows.
template <fixed_string Pattern, bool ComparesElement = true>
struct fixed_terms {
  static constexpr contract_terms value{.pattern = Pattern.view(), .compares_element = ComparesElement};

  static constexpr const signature_view& parsed_signature() { return signature_of<contract>; }
  static constexpr stored_options<contract_terms> stored{{}, value};
  static constexpr erased_rule erased() { return erase<contract>(&stored); }
};

constexpr shape_syntax syntax_of(std::string_view pattern) {
  scanner in(pattern, "the contract");
  return shape_parser(in).pattern();
}

template <int Rank>
using dynamic_shape_t = boost::mp11::mp_repeat_c<shape<dynamic_dim>, std::size_t{Rank}>;

template <class Shape>
inline constexpr int static_rank =
    describe<Shape>::argument.kind == argument_kind::shape ? describe<Shape>::argument.count : -1;

// `Expected` is `absent` where the terms hold a pattern.
template <class Terms, class Expected, class Actual>
class typed_contract {
  using analysed = analysis<Terms, Expected, Actual>;

  template <class... Args>
  using output_t = typename typed_call<Terms, Args...>::type;

  // The same check on values, which can name the tensor. The plan's verdict is final, so its words are the reserve.
  static constexpr diagnostic named(const any_shape& expected, const any_shape& actual, std::string_view name,
                                    diagnostic reserve) {
    const bool has_pattern = std::same_as<Expected, absent>;
    const result<any_shape> again = ledger().check(Terms::value, has_pattern ? nullptr : &expected, actual, name);
    if (!again) return again.error();
    const text wanted = either(has_pattern, without_spaces(Terms::value.pattern), expected.to_text());
    return named_contract(Terms::value, name).complete(std::move(reserve), wanted, actual.to_text());
  }

 public:
  static constexpr bool is_open = is_callable<analysed>;
  static constexpr bool is_mistake = !is_open && !analysed::is_aftermath;

  using type = typename std::conditional_t<is_open, boost::mp11::mp_defer<output_t, Expected, Actual>,
                                           std::type_identity<refuted_shape>>::type;

  static constexpr text words() {
    return named(as_any_shape(describe<Expected>::argument), as_any_shape(describe<Actual>::argument), unnamed_tensor,
                 {.note = analysed::words()})
        .message();
  }

  [[gnu::cold, gnu::noinline]] static constexpr diagnostic explain(const Expected& expected, const Actual& actual,
                                                                   std::string_view name, const diagnostic& reserve) {
    if constexpr (std::same_as<Expected, absent>) {
      return named({}, as_any_shape(actual), name, reserve);
    } else {
      return named(as_any_shape(expected), as_any_shape(actual), name, reserve);
    }
  }

  // For a tensor whose rank is not in its type: once that is seen to be right, the plan for that rank will do.
  template <int... Axis>
  static constexpr std::optional<type> by_plan(const any_shape& actual, std::integer_sequence<int, Axis...>) {
    constexpr element_type element = describe<type>::argument.element;
    using ranked = with_element_t<element, dynamic_shape_t<sizeof...(Axis)>>;
    constexpr bool any_element = element == element_type::unspecified;
    if constexpr (std::same_as<typename typed_contract<Terms, absent, ranked>::type, type> &&
                  syntax_of(Terms::value.pattern).element_word.empty()) {
      const bool is_plain = actual.rank() == sizeof...(Axis) &&
                            (any_element || actual.element() == element || actual.element() == element_type{}) &&
                            ((actual[Axis] >= 0 && actual.symbol(Axis).empty()) && ...);
      if (!is_plain) return std::nullopt;
      const ranked sizes(unchecked, actual[Axis].value_or(0)...);
      const result<type> refined = typed_call<Terms, absent, ranked>::template run<result<type>>({}, sizes);
      if (refined) return *refined;
    }
    return std::nullopt;
  }

  // Takes the sizes alone, so that a contract that holds need not keep its shapes in memory.
  [[noreturn, gnu::cold, gnu::noinline]] static void fail(const int64_t* sizes, std::string_view name,
                                                          std::source_location where) {
    const outcome reserve(compiled_once<&diagnose>::call(analysed::site(), sizes));
    throw_shape_error(
        named(with_sizes(describe<Expected>::argument, sizes),
              with_sizes(describe<Actual>::argument, sizes + describe<Expected>::held), name, *reserve.get()),
        where);
  }

  static constexpr bool has_plan = is_open && !analysed::made.runs_engine;

  // Returns `type`, throwing on failure, or `result<type>`.
  template <class Returned = type>
  [[gnu::always_inline]] static constexpr Returned run(const Expected& expected, const Actual& actual,
                                                       std::string_view name, std::source_location where = {}) {
    if constexpr (!is_open) {
      return refuted_shape();
    } else if constexpr (std::same_as<Returned, type> && has_plan) {
      return typed_call<Terms, Expected, Actual>::template run_or<type>(
          [&]<class Never>(const int64_t* sizes) __attribute__((always_inline)) -> Never { fail(sizes, name, where); },
          expected, actual);
    } else {
      if constexpr (std::same_as<Expected, absent> && static_rank<Actual> < 0 && static_rank<type> >= 0) {
        if (const auto quick = by_plan(actual, std::make_integer_sequence<int, static_rank<type>>())) return *quick;
      }
      result<type> refined = typed_call<Terms, Expected, Actual>::template run<result<type>>(expected, actual);
      if (!refined) [[unlikely]] {
        if constexpr (std::same_as<Returned, type>) {
          throw_shape_error(explain(expected, actual, name, refined.error()), where);
        } else {
          return explain(expected, actual, name, refined.error());
        }
      }
      return *std::move(refined);
    }
  }
};

// A tensor can have no value at all, as libtorch's can.
template <class T>
concept may_be_absent = requires(const T& t) { tensor_traits<T>::is_absent(t); };

template <class T>
constexpr bool is_absent([[maybe_unused]] const T& t) {
  if constexpr (may_be_absent<T>) {
    return tensor_traits<T>::is_absent(t);
  } else {
    return false;
  }
}

constexpr diagnostic absence(std::string_view name) {
  return {.kind = error_kind::structure,
          .rule = text::of("wrong shape for ", name),
          .input = name,
          .expected = "a tensor",
          .actual = "undefined"};
}

// The shape of `t`, at the rank that is expected if it can be seen at several: an Eigen vector is also a matrix.
template <int Rank, class T>
[[gnu::always_inline]] constexpr auto shape_near(const T& t, std::string_view name, std::source_location where = {}) {
  if (is_absent(t)) throw_shape_error(absence(name), where);
  if constexpr (requires { tensor_traits<T>::template shape_at_rank<Rank>(t); }) {
    return tensor_traits<T>::template shape_at_rank<Rank>(t);
  } else {
    return shape_of(t);
  }
}

template <int Rank, class T>
using shape_near_t = decltype(shape_near<Rank>(std::declval<const std::remove_cvref_t<T>&>(), {}));

// The rank that a pattern asks for, or -1 if it leaves the choice to the tensor.
template <fixed_string Pattern>
inline constexpr int pattern_rank = [] {
  const shape_syntax pattern = syntax_of(Pattern.view());
  const bool is_free = pattern.kind != shape_syntax::ranked || (pattern.pack_at >= 0 && pattern.count < 2);
  return is_free ? -1 : pattern.count;
}();

// A pattern on a tensor or a shape.
template <fixed_string Pattern, class T>
struct pattern_contract : typed_contract<fixed_terms<Pattern>, absent, shape_near_t<pattern_rank<Pattern>, T>> {
  [[gnu::always_inline]] static constexpr auto require(const T& t, std::string_view name, std::source_location where) {
    constexpr int rank = pattern_rank<Pattern>;
    // Checked in one go with the signs of the sizes, the optimiser can merge the comparisons.
    if constexpr (pattern_contract::has_plan &&
                  requires { tensor_traits<T>::template shape_at_rank<rank>(t, unchecked); }) {
      const auto actual = tensor_traits<T>::template shape_at_rank<rank>(t, unchecked);
      return typed_call<fixed_terms<Pattern>, absent, shape_near_t<rank, T>>::template run_or<
          typename pattern_contract::type, true>(
          [&]<class Never>(const int64_t*) __attribute__((always_inline)) -> Never { fail_on(t, name, where); }, {},
          actual);
    } else {
      return pattern_contract::run({}, shape_near<rank>(t, name, where), name, where);
    }
  }

  [[gnu::always_inline]] static constexpr auto check(const T& t, std::string_view name) {
    using checked = result<typename pattern_contract::type>;
    if (is_absent(t)) return checked(absence(name));
    return pattern_contract::template run<checked>({}, shape_near<pattern_rank<Pattern>>(t, name), name);
  }

 private:
  // Reads the sizes again, so that a contract that holds can compare them where they lie.
  [[noreturn, gnu::cold, gnu::noinline]] static void fail_on(const T& t, std::string_view name,
                                                             std::source_location where) {
    const auto actual = tensor_traits<T>::template shape_at_rank<pattern_rank<Pattern>>(t, unchecked);
    pattern_contract::fail(shape_access::held(actual), name, where);
  }
};

template <fixed_string Pattern, class T>
using pattern_contract_for = pattern_contract<Pattern, std::remove_cvref_t<T>>;

// A shape on a tensor or a shape.
template <class Expected, class T, bool ComparesElement = true>
using value_contract =
    typed_contract<fixed_terms<"", ComparesElement>, Expected, shape_near_t<static_rank<Expected>, T>>;

}  // namespace detail
}  // namespace conform
