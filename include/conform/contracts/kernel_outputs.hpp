#pragma once

#include "conform/types/rule.hpp"

#include <optional>
#include <source_location>
#include <utility>

#include "conform/contracts/open_sizes.hpp"
#include "conform/contracts/typed_contract.hpp"

// Holds a kernel's outputs to the shapes that its rule gave.
namespace CONFORM_NAMESPACE::detail {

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
      text label = IsParameter ? "out" : "result";
      if (Signature.output_count > 1 || Signature.variadic_outputs()) label.append('[', Index, ']');
      return label;
    }
  };

  static constexpr int index = Index;
  static constexpr std::string_view name = words_of<subject>.view();
  static constexpr std::string_view brief_name = words_of<title>.view();
  static constexpr stored_options<contract_terms> stored{{}, {.title = brief_name}};

  static constexpr const signature_view& parsed_signature() { return signature_of<contract>; }
  static constexpr erased_rule erased() { return erase<contract>(&stored); }
};

// A size that no argument gives, such as the K of `nonzero(x) -> [K]`, is whatever the kernel made it.
template <class Expected, class Actual>
  requires(describe<Expected>::held > 0)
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

template <class Expected, class Actual>
constexpr const Expected& completed(const Expected& expected, const Actual&) {
  return expected;
}

// Whether a shape of run-time rank has just these sizes and no names. Most do, and then need no plan.
// Flattened, since a call of `operator[]` for each axis would take longer than all the rest.
template <class Expected>
CONFORM_DETAIL_FLATTEN constexpr bool is_exactly(const Expected& expected, const any_shape& actual) {
  constexpr element_type element = describe<Expected>::argument.element;
  if (actual.rank() != Expected::rank()) return false;
  if (element != element_type::unspecified && element != actual.element()) return false;
  for (int axis = 0; const int64_t size : expected.sizes()) {
    if (actual[axis] != size || !actual.symbol(axis).empty()) return false;
    ++axis;
  }
  return true;
}

template <class Terms, class Expected, class Actual>
CONFORM_DETAIL_INLINE constexpr auto agree(const Expected& expected, const Actual& actual, std::source_location where) {
  using agreement = typed_contract<Terms, Expected, Actual>;
  using refined = typename agreement::type;
  if constexpr (static_rank<Expected> >= 0 && static_rank<Actual> < 0 && agreement::is_open &&
                std::is_constructible_v<refined, Expected>) {
    if (is_exactly(expected, actual)) return refined(expected);
  }
  return agreement::run(expected, actual, Terms::name, where);
}

template <class Terms, bool MayBeOpen, class Expected, class T, class Open>
CONFORM_DETAIL_INLINE constexpr auto check_output(const Expected& expected, const T& output,
                                                  [[maybe_unused]] Open& open, std::source_location where) {
  using agreement = typed_contract<Terms, Expected, shape_near_t<static_rank<Expected>, T>>;
  if constexpr (agreement::is_mistake) static_assert(shape_mistake<words_of<agreement>>::reported);
  const auto actual = shape_near<static_rank<Expected>>(output, Terms::name, where);
  if constexpr (!MayBeOpen) {
    return agree<Terms>(expected, actual, where);
  } else {
    auto refined = agree<Terms>(completed(expected, actual), actual, where);
    if constexpr (std::same_as<Open, open_sizes>) {
      if (!open.empty()) open.settle(Terms::index, as_any_shape(actual), Terms::brief_name, Terms::name, where);
    }
    return refined;
  }
}

// The same for a range of results, whose length only run time knows.
template <const signature_view& Signature, class Open>
constexpr void check_outputs(const any_shapes& expected, const auto& made, [[maybe_unused]] Open& open,
                             std::source_location where) {
  using terms = output_terms<Signature, 0, false>;
  const auto count = static_cast<int>(std::size(made));
  if (expected.count_is_known && count != expected.size()) {
    throw_shape_error({.kind = error_kind::structure,
                       .rule = terms::brief_name,
                       .input = "the number of results",
                       .expected = text::of(expected.size()),
                       .actual = text::of(count)},
                      where);
  }
  auto output = std::begin(made);
  for (int i = 0; i < expected.size() && i < count; ++i, ++output) {
    const text name = text::of("result[", i, ']');
    const auto actual = shape_of(*output);
    typed_contract<terms, any_shape, std::remove_const_t<decltype(actual)>>::run(expected[i], actual, name, where);
    if constexpr (std::same_as<Open, open_sizes>) {
      if (!open.empty()) open.settle(i, as_any_shape(actual), terms::brief_name, name, where);
    }
  }
}

}  // namespace CONFORM_NAMESPACE::detail
