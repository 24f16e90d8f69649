#pragma once

#include "conform/testing/expectation.hpp"

// Compares a rule's outputs with an expectation, and words the first miss.
namespace CONFORM_NAMESPACE::detail {

constexpr diagnostic miss(const text& expected, const text& actual, const char* note = "") {
  return {.kind = error_kind::expectation, .expected = expected, .actual = actual, .note = note};
}

// For an output or an axis that is none of the handles listed, and cannot be any of the new things either.
template <class Handle, class New>
constexpr diagnostic handle_miss(const alternatives<Handle, New>& wanted, const text& name, Handle actual) {
  if (name.empty()) return miss(wanted.words, actual.to_text(), "a new handle was made where one should pass through");
  return miss(wanted.words, name,
              wanted.passed.empty() ? "a handle was passed through where a new one should be made"
                                    : "the wrong handle was passed through");
}

constexpr result<void> check_axis(const expected_axis& wanted, dim_handle actual, const given_handles& given) {
  if (wanted.passes(actual)) return {};
  const text name = given.name_of(actual);
  if (!name.empty() || wanted.made.empty()) return handle_miss(wanted, name, actual);
  const std::optional<std::int64_t> value = actual.value();
  if (wanted.made.contains(actual.to_text())) return {};
  if (value && wanted.made.contains(text::of(*value))) return {};
  return miss(wanted.words, actual.to_text());
}

constexpr text rank_words(bool ranked, int rank) { return either(ranked, text::of("rank ", rank), "of unknown rank"); }

constexpr result<void> check_new_shape(const new_shape& wanted, shape_handle actual, const given_handles& given) {
  const dim_list dims = actual.dims();
  const bool ranked = actual.rank().has_value();
  if (ranked != wanted.ranked || dims.size() != wanted.axes.size()) {
    return miss(rank_words(wanted.ranked, wanted.axes.size()), rank_words(ranked, dims.size()));
  }
  for (int axis = 0; axis < dims.size(); ++axis) {
    const result<void> checked = check_axis(wanted.axes[axis], dims[axis], given);
    if (checked) continue;
    diagnostic error = checked.error();
    error.axis = axis;
    return error;
  }
  if (wanted.element == element_type::unspecified || wanted.element == actual.element()) return {};
  const std::string_view element = element_name(actual.element());
  return miss(element_name(wanted.element), element.empty() ? "without an element type" : element);
}

constexpr result<void> check_output(const expected_output& wanted, shape_handle actual, const given_handles& given) {
  if (wanted.passes(actual)) return {};
  const text name = given.name_of(actual);
  if (!name.empty() || wanted.made.empty()) return handle_miss(wanted, name, actual);
  if (wanted.made.size() == 1) return check_new_shape(wanted.made[0], actual, given);
  for (const new_shape& shape : wanted.made) {
    if (check_new_shape(shape, actual, given)) return {};
  }
  return miss(wanted.words, actual.to_text(), "none of the alternatives fits");
}

constexpr text count_words(bool is_known, int count) { return either(is_known, text::of(count), "unknown"); }

constexpr result<void> check_outputs(const expectation& wanted, const shape_list& actual, const given_handles& given) {
  const text all = either(!actual.empty() || !actual.count_is_known, actual.to_text(), "no outputs");
  if (wanted.error) {
    return diagnostic{.kind = error_kind::expectation, .note = text::of("an error was expected but it gave ", all)};
  }
  if (wanted.count_is_known != actual.count_is_known || wanted.outputs.size() != actual.size()) {
    diagnostic error = miss(count_words(wanted.count_is_known, wanted.outputs.size()),
                            count_words(actual.count_is_known, actual.size()));
    error.input = "the number of outputs";
    error.note = text::of("it gave ", all);
    return error;
  }
  for (int i = 0; i < actual.size(); ++i) {
    const result<void> checked = check_output(wanted.outputs[i], actual[i], given);
    if (checked) continue;
    diagnostic error = checked.error();
    error.input = text::of("output ", i);
    error.shape = actual[i].to_text();
    return error;
  }
  return {};
}

}  // namespace CONFORM_NAMESPACE::detail
