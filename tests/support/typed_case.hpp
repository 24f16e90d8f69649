#pragma once

#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <string>
#include <tuple>

#include "support/corpus.hpp"

// Checks one corpus row through types. tests/tools/typed_cases.py writes the calls.
namespace test {

// What is the same for every combination of types is compiled once, since there are thousands of them.
struct typed_view {
  const conform::detail::argument_descriptor* types = nullptr;
  int count = -1;  // for a run-time list
};

// The compiler says what `infer` says on the text of the types.
void check_types(const row& r, typed_view inputs, std::string_view error, typed_view outputs);

// The call says what `infer` says on the real sizes.
void check_call(const row& r, std::string (*call)());

template <class T>
inline constexpr typed_view view_of{conform::detail::descriptors<T>, 1};
template <class... T>
inline constexpr typed_view view_of<std::tuple<T...>>{conform::detail::descriptors<T...>, sizeof...(T)};
template <>
inline constexpr typed_view view_of<conform::any_shapes>{};

// `call` is generic, so that it is compiled only if the types are accepted.
template <auto Rule, class... Args, class Call>
void typed_case(const row& r, Call) {
  constexpr typed_view inputs{conform::detail::descriptors<Args...>, sizeof...(Args)};
  if constexpr (conform::accepts<Rule, Args...>) {
    check_types(r, inputs, {}, view_of<conform::infer_t<Rule, Args...>>);
    check_call(r, [] { return to_string(Call()(Rule)); });
  } else {
    check_types(r, inputs, conform::error_of<Rule, Args...>, {});
  }
}

}  // namespace test
