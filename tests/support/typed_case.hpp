#pragma once

#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>
#include <tuple>

#include "support/corpus.hpp"

// Checks one corpus row through types. tests/tools/typed_cases.py writes the calls.
namespace test {

// The notation that names a type, without any sizes held at run time.
inline std::string notation(const conform::detail::argument_descriptor* types, int count) {
  using namespace conform::detail;
  std::string out;
  for (int i = 0; i < count; ++i) {
    const argument_descriptor& type = types[i];
    out += i > 0 ? ";" : "";
    out += type.kind == argument_kind::absent
               ? conform::text("-")
               : shape_text(type.element, type.kind == argument_kind::shape ? type.count : -1, [&](int axis) {
                   return size_text(type.dims[axis].symbol, type.dims[axis].size >= 0, type.dims[axis].size);
                 });
  }
  return out;
}

template <class... Types>
std::string notation_of(std::tuple<Types...>*) {
  return notation(conform::detail::descriptors<Types...>, sizeof...(Types));
}
template <class Type>
std::string notation_of(Type*) {
  return notation(conform::detail::descriptors<Type>, 1);
}
inline std::string notation_of(conform::any_shapes*) { return "..."; }

// The compiler says what `infer` says on the text of the types.
inline void check_types(const row& r, const std::string& types, std::string_view error, const std::string& outputs) {
  INFO(r.describe(), " as ", types);
  const answer wanted = reference(r.op, r.attributes, types);
  CHECK((error.empty() ? outputs : std::string(error)) == wanted.text);
  CHECK((error.empty() || !r.is_valid()));
}

// The call says what `infer` says on the real sizes.
inline void check_call(const row& r, const answer& got) {
  INFO(r.describe());
  CHECK(got.ok == r.is_valid());
  CHECK(got.text == (got.ok ? r.expected : say(r.op, r.attributes, r.inputs)));
}

template <class Outputs>
answer answer_of(const conform::result<Outputs>& outputs) {
  if (!outputs) return {false, std::string(outputs.error().message())};
  return {true, to_string(*outputs)};
}

template <auto Rule, class... Args>
void typed_case(const row& r, const Args&... args) {
  const std::string types = notation(conform::detail::descriptors<Args...>, sizeof...(Args));
  if constexpr (conform::accepts<Rule, Args...>) {
    check_types(r, types, {}, notation_of(static_cast<conform::infer_t<Rule, Args...>*>(nullptr)));
    check_call(r, answer_of(Rule.check(args...)));
  } else {
    check_types(r, types, conform::error_of<Rule, Args...>, {});
  }
}

}  // namespace test
