#pragma once

#include <string_view>

#include "conform/algebra/prover.hpp"
#include "conform/algebra/witness.hpp"
#include "conform/diagnostics/result.hpp"
#include "conform/notation/syntax.hpp"

namespace CONFORM_NAMESPACE {

enum class verdict : unsigned char { equal, differ, unknown };

// A verdict, and for `differ` the values that show it, such as `H = 3`.
struct comparison {
  conform::verdict verdict = conform::verdict::unknown;
  text witness{};
};

namespace detail {

class comparer {
 public:
  constexpr form read(scanner& in) {
    shape_parser parser(in);
    const size_syntax size = parser.sizes[parser.size()];
    in.expect_end("an operator or the end of the text");
    if (in.failed()) return no_form;
    const form read = fold_size(
        parser.tokens.begin(), size, [&](const size_token& token) { return leaf(token, parser); },
        [&](size_op op, form a, form b) { return combine(op, a, b); });
    return size.pinned >= 0 ? pool_.number(size.pinned) : read;
  }

  constexpr comparison decide(form a, form b) {
    if (a == no_form || b == no_form || impossible_) return {};
    if (a == b) return {verdict::equal};
    if (unknowns_ == 0) {
      const witness values(pool_, a, b, conditions_);
      if (values) return {verdict::differ, values.describe()};
    }
    return {prover::vanishes(pool_, pool_.apply(size_op::subtract, a, b), conditions_) ? verdict::equal
                                                                                       : verdict::unknown};
  }

 private:
  constexpr form leaf(const size_token& token, const shape_parser& parser) {
    if (token.kind == token_kind::number) return pool_.number(token.value);
    return pool_.of_atom(token.kind == token_kind::name ? pool_.name_atom(parser.name_of(token))
                                                        : pool_.unknown_atom(unknowns_++));
  }

  constexpr form combine(size_op op, form a, form b) {
    const form value = pool_.apply(op, a, b);
    if (value == no_form || !is_division(op)) return value;
    impossible_ = impossible_ || (pool_.is_rational(value) && !pool_.is_number(value));
    if (!pool_.is_rational(b)) conditions_.push_back({pool_.offset(b, -1), no_form});
    if (op == size_op::divide && !pool_.is_whole(value)) conditions_.push_back({a, b});
    return value;
  }

  algebra pool_;
  side_conditions conditions_;
  int unknowns_ = 0;
  bool impossible_ = false;
};

}  // namespace detail

// Compares two size expressions over all admissible values of their names: at least 0, with every divisor at
// least 1 and every `/` exact. `equal` is proved, `differ` comes with values that show it, and `unknown` is neither.
constexpr result<comparison> explain_comparison(std::string_view lhs, std::string_view rhs) {
  detail::comparer comparer;
  detail::scanner left(lhs, "the left side");
  detail::scanner right(rhs, "the right side");
  const detail::form a = comparer.read(left);
  const detail::form b = comparer.read(right);
  if (left.failed()) return left.error();
  if (right.failed()) return right.error();
  return comparer.decide(a, b);
}

// The verdict alone. Malformed text throws `shape_error`.
constexpr verdict compare(std::string_view lhs, std::string_view rhs) { return explain_comparison(lhs, rhs)->verdict; }

}  // namespace CONFORM_NAMESPACE
