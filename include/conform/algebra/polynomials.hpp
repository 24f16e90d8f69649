#pragma once

#include <cstdint>

#include "conform/algebra/arithmetic.hpp"
#include "conform/algebra/interner.hpp"
#include "conform/support/limits.hpp"

namespace CONFORM_NAMESPACE::detail {

// Sorted polynomials with rational coefficients and signed exponents, over atoms that are opaque here.
class polynomials : public interner {
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  constexpr form zip(form m, form n, auto join) {
    if (m == no_form || n == no_form) return no_form;
    word_list made;
    for (int i = 0, j = 0; i < factors(m) || j < factors(n);) {
      const bool from_m = i < factors(m) && (j == factors(n) || !before(atom(n, j), atom(m, i)));
      const form a = from_m ? atom(m, i) : atom(n, j);
      const bool from_n = j < factors(n) && atom(n, j) == a;
      const int64_t e = join(from_m ? exponent(m, i++) : 0, from_n ? exponent(n, j++) : 0);
      if (e > max_exponent || e < -max_exponent) return no_form;
      if (e == 0) continue;
      made.push_back(a);
      made.push_back(e);
    }
    return intern(form_kind::monomial, made.begin(), made.size());
  }

 public:
  // polynomial = cofactor * atom + rest. The cofactor is `no_form` if the atom has any other exponent.
  struct linear_parts {
    form cofactor;
    form rest;
  };

  constexpr int terms(form p) const { return entry_at_[p].count / 2; }
  constexpr form monomial(form p, int term) const {
    return static_cast<form>(word_at_[entry_at_[p].first + 1 + 2 * term]);
  }
  constexpr int64_t coefficient(form p, int term) const { return word_at_[entry_at_[p].first + 2 + 2 * term]; }
  constexpr int64_t denominator(form p) const { return word_at_[entry_at_[p].first]; }
  constexpr int factors(form m) const { return entry_at_[m].count / 2; }
  constexpr form atom(form m, int factor) const { return static_cast<form>(word_at_[entry_at_[m].first + 2 * factor]); }
  constexpr int64_t exponent(form m, int factor) const { return word_at_[entry_at_[m].first + 2 * factor + 1]; }

  constexpr bool is_zero(form p) const { return entry_at_[p].count == 1; }
  constexpr bool is_rational(form p) const {
    return p != no_form && !entry_at_[p].has_name && !entry_at_[p].has_unknown;
  }
  constexpr bool is_number(form p) const { return is_rational(p) && denominator(p) == 1; }
  constexpr int64_t leading(form p) const { return entry_at_[p].count < 3 ? 0 : word_at_[entry_at_[p].first + 2]; }

  // Over the polynomial's denominator.
  constexpr int64_t constant_term(form p) const {
    for (int i = terms(p) - 1; i >= 0; --i) {
      if (factors(monomial(p, i)) == 0) return coefficient(p, i);
    }
    return 0;
  }

  constexpr bool has_divisor(form m) const {
    for (int i = 0; i < factors(m); ++i) {
      if (exponent(m, i) < 0) return true;
    }
    return false;
  }

  // Whether it is a whole number by its form alone, with no side condition.
  constexpr bool is_whole(form p) const {
    if (p == no_form || denominator(p) != 1) return false;
    for (int i = 0; i < terms(p); ++i) {
      if (has_divisor(monomial(p, i))) return false;
    }
    return true;
  }

  // The atom that `p` consists of, or `no_form`.
  constexpr form sole_atom(form p) const {
    if (p == no_form || terms(p) != 1 || denominator(p) != 1 || leading(p) != 1) return no_form;
    const form m = monomial(p, 0);
    return factors(m) == 1 && exponent(m, 0) == 1 ? atom(m, 0) : no_form;
  }

  constexpr form unit() { return unit_ != no_form ? unit_ : unit_ = intern(form_kind::monomial, nullptr, 0); }
  constexpr form number(int64_t value) {
    if (value < -1 || value > 2) return term(unit(), value);
    form& cached = small_numbers_[value + 1];
    return cached != no_form ? cached : cached = term(unit(), value);
  }
  constexpr form of_atom(form a) { return term(power(a, 1), 1); }

  constexpr form power(form a, int64_t exponent) {
    const int64_t words[] = {a, exponent};
    return intern(form_kind::monomial, words, 2);
  }

  constexpr form term(form m, int64_t coefficient, int64_t denominator = 1) {
    if (m == no_form || coefficient == INT64_MIN) return no_form;
    const int64_t shared = denominator == 1 ? 1 : common_factor(coefficient, denominator);
    const int64_t words[] = {denominator / shared, m, coefficient / shared};
    return intern(form_kind::polynomial, words, coefficient == 0 ? 1 : 3);
  }
  constexpr form term_of(form p, int i) { return term(monomial(p, i), coefficient(p, i), denominator(p)); }

  // p + factor * q
  constexpr form add(form p, form q, int64_t factor = 1) {
    if (p == no_form || q == no_form) return no_form;
    if (is_zero(q)) return p;
    if (is_zero(p) && factor == 1) return q;
    const int64_t shared = common_factor(denominator(p), denominator(q));
    const int64_t p_scale = denominator(q) / shared;
    int64_t q_scale = 0;
    word_list made{0};
    const bool fits = times(denominator(p), p_scale, made[0]) && times(denominator(p) / shared, factor, q_scale) &&
                      add_terms(made, p, unit(), p_scale) && add_terms(made, q, unit(), q_scale);
    return fits ? finish(made) : no_form;
  }
  constexpr form subtract(form p, form q) { return add(p, q, -1); }
  constexpr form offset(form p, int64_t by) { return add(p, number(by)); }
  constexpr form negate(form p) { return scale(p, -1); }

  // p * numerator / divisor, for divisor > 0
  constexpr form scale(form p, int64_t numerator, int64_t divisor = 1) {
    return multiply(p, divisor == 1 ? number(numerator) : term(unit(), numerator, divisor));
  }

  constexpr form multiply(form p, form q) {
    if (p == no_form || q == no_form) return no_form;
    if (is_zero(p) || q == small_numbers_[2]) return p;
    if (is_zero(q) || p == small_numbers_[2]) return q;
    word_list made{0};
    if (!times(denominator(p), denominator(q), made[0])) return no_form;
    for (int i = 0; i < terms(q); ++i) {
      if (!add_terms(made, p, monomial(q, i), coefficient(q, i))) return no_form;
    }
    return finish(made);
  }

  // m * n, or m / n where `sign` is -1
  constexpr form combine(form m, form n, int64_t sign = 1) {
    if (n == unit()) return m;
    if (m == unit() && sign == 1) return n;
    return zip(m, n, [sign](int64_t a, int64_t b) { return a + sign * b; });
  }

  // The monomial that has each atom's lowest exponent in `m` and `n`.
  constexpr form lowest(form m, form n) {
    return zip(m, n, [](int64_t a, int64_t b) { return a < b ? a : b; });
  }

  // The lowest exponents over `m` and all the terms of `p`.
  constexpr form lowest_over(form p, form m) {
    for (int i = 0; i < terms(p); ++i) m = lowest(m, monomial(p, i));
    return m;
  }

  // The greatest common factor of `start` and the coefficients of `p`.
  constexpr int64_t content(form p, int64_t start = 0) const {
    for (int i = 0; i < terms(p); ++i) start = common_factor(start, coefficient(p, i));
    return start;
  }

  // The terms of `p` whose index satisfies `keep`.
  constexpr form select(form p, auto keep) {
    if (p == no_form) return no_form;
    word_list made{denominator(p)};
    for (int i = 0; i < terms(p); ++i) {
      if (keep(i)) add_term(made, monomial(p, i), coefficient(p, i));
    }
    return finish(made);
  }

  constexpr int64_t exponent_of(form m, form a) const {
    for (int i = 0; i < factors(m); ++i) {
      if (atom(m, i) == a) return exponent(m, i);
    }
    return 0;
  }

  constexpr int64_t coefficient_of(form p, form m) const {
    for (int i = 0; i < terms(p); ++i) {
      if (monomial(p, i) == m) return coefficient(p, i);
    }
    return 0;
  }

  constexpr linear_parts split(form p, form a) {
    bool linear = true;
    const form rest = select(p, [&](int i) {
      const int64_t e = exponent_of(monomial(p, i), a);
      linear = linear && (e == 0 || e == 1);
      return e == 0;
    });
    return {linear ? multiply(subtract(p, rest), term(power(a, -1), 1)) : no_form, rest};
  }

  // Long division: a whole polynomial k that leaves as little as possible in p - k * q, for q != 0.
  // `digit(a, b)` says how often the coefficient b goes into a.
  constexpr form long_divide(form p, form q, auto digit) {
    form quotient = number(0);
    if (!is_whole(q)) return quotient;
    int steps = 0;
    for (int i = 0; is_whole(p) && i < terms(p) && steps < limits::expression_terms; ++i) {
      const form m = combine(monomial(p, i), monomial(q, 0), -1);
      const int64_t k = m == no_form || has_divisor(m) ? 0 : digit(coefficient(p, i), leading(q));
      if (k == 0) continue;
      quotient = add(quotient, term(m, k));
      p = subtract(p, multiply(q, term(m, k)));
      ++steps;
      i = -1;
    }
    return quotient;
  }

  // The whole multiples of `q` that stand in `p` term for term.
  constexpr form even_part(form p, form q) {
    return long_divide(p, q, [](int64_t a, int64_t b) { return a % b == 0 ? a / b : 0; });
  }

  // p / q if that is a whole polynomial, else `no_form`.
  constexpr form even_quotient(form p, form q) {
    const form k = even_part(p, q);
    return multiply(k, q) == p ? k : no_form;
  }

 private:
  using word_list = small_vector<int64_t, 32>;
  static constexpr int64_t max_exponent = 64;

  // The lowest int64_t counts as overflow, so that every coefficient can be negated.
  static constexpr bool times(int64_t a, int64_t b, int64_t& out) {
    return !CONFORM_DETAIL_OVERFLOWS(mul, a, b, out) && out != INT64_MIN;
  }

  constexpr bool add_terms(word_list& made, form p, form m, int64_t factor) {
    for (int i = 0, count = terms(p); i < count; ++i) {
      int64_t c = 0;
      const form own = monomial(p, i);
      if (!times(coefficient(p, i), factor, c) || !add_term(made, m == unit_ ? own : combine(own, m), c)) return false;
    }
    return true;
  }

  // Keeps `made` sorted. Terms mostly arrive in order, so the search starts at the end.
  constexpr bool add_term(word_list& made, form m, int64_t c) const {
    if (m == no_form || c == INT64_MIN) return false;
    if (c == 0) return true;
    int at = made.size();
    while (at > 1 && before(m, static_cast<form>(made[at - 2]))) at -= 2;
    if (at == 1 || made[at - 2] != m) {
      made.extend(2);
      int64_t* const words = made.begin();
      for (int i = made.size() - 1; i > at + 1; --i) words[i] = words[i - 2];
      words[at] = m;
      words[at + 1] = c;
      return made.size() / 2 <= limits::expression_terms;
    }
    if (!compute(size_op::add, made[at - 1], c, c) || c == INT64_MIN) return false;
    made[at - 1] = c;
    if (c == 0) {
      made.erase(at - 1);
      made.erase(at - 2);
    }
    return true;
  }

  constexpr form finish(word_list& made) {
    int64_t shared = made[0];
    for (int i = 2; shared != 1 && i < made.size(); i += 2) shared = common_factor(shared, made[i]);
    for (int i = 0; shared != 1 && i < made.size(); i += 2) made[i] /= shared;
    return intern(form_kind::polynomial, made.begin(), made.size());
  }

  form unit_ = no_form;
  form small_numbers_[4]{};
};

}  // namespace CONFORM_NAMESPACE::detail
