#pragma once

#include "conform/algebra/evaluator.hpp"
#include "conform/algebra/polynomials.hpp"

namespace CONFORM_NAMESPACE::detail {

// Proves that an integer-valued form is never negative, by replacing floors and maxima with their bounds.
// Names and unknowns are at least 0, and divisors at least 1. False means only "not proved".
class bounds {
 public:
  static constexpr bool nonnegative(polynomials& pool, form p) { return bounds(pool).prove(p, true); }
  static constexpr bool at_least(polynomials& pool, form p, form q) { return nonnegative(pool, pool.subtract(p, q)); }
  static constexpr bool nonnegative_atom(polynomials& pool, form a) { return bounds(pool).prove_atom(a); }

 private:
  constexpr explicit bounds(polynomials& pool) : pool_(pool) {}

  // `rounds` says that p bounds an integer from below, so that p > -1 is enough.
  constexpr bool prove(form p, bool rounds) {
    if (p == no_form || --fuel_ < 0) return false;
    if (term_by_term(p, rounds)) return true;
    if (is_negative_at(p, 0) || is_negative_at(p, 61)) return false;
    for (int i = 0; i < pool_.terms(p); ++i) {
      const form m = pool_.monomial(p, i);
      for (int j = 0; j < pool_.factors(m); ++j) {
        const form a = pool_.atom(m, j);
        if (pool_.kind(a) == form_kind::max && without_max(p, a, rounds)) return true;
        if (pool_.kind(a) == form_kind::floor && without_floor(p, a, rounds)) return true;
      }
    }
    return false;
  }

  // Most claims are false, and a look at one point is far cheaper than a failed proof.
  constexpr bool is_negative_at(form p, int64_t point) const {
    int64_t value = 0;
    return evaluator(pool_, nullptr, &point).evaluate(p, value) && value < 0;
  }

  constexpr bool term_by_term(form p, bool rounds) {
    for (int i = 0; i < pool_.terms(p); ++i) {
      const bool rounds_up =
          rounds && pool_.factors(pool_.monomial(p, i)) == 0 && pool_.coefficient(p, i) > -pool_.denominator(p);
      if (pool_.coefficient(p, i) < 0 && !rounds_up) return false;
    }
    for (int i = 0; i < pool_.terms(p); ++i) {
      const form m = pool_.monomial(p, i);
      for (int j = 0; j < pool_.factors(m); ++j) {
        if (pool_.exponent(m, j) % 2 != 0 && !prove_atom(pool_.atom(m, j))) return false;
      }
    }
    return true;
  }

  constexpr bool prove_atom(form a) {
    if (pool_.kind(a) == form_kind::floor) return prove(pool_.child(a, 0), true);
    if (pool_.kind(a) != form_kind::max) return true;
    for (int i = pool_[a].count - 1; i >= 0; --i) {
      if (prove(pool_.child(a, i), true)) return true;
    }
    return false;
  }

  // A maximum is at least each of its arguments, and equal to one of them.
  constexpr bool without_max(form p, form a, bool rounds) {
    const auto [cofactor, rest] = pool_.split(p, a);
    const bool any_will_do = prove(cofactor, false);
    for (int i = 0; i < pool_[a].count; ++i) {
      if (prove(replace(cofactor, pool_.child(a, i), rest), rounds) == any_will_do) return any_will_do;
    }
    return !any_will_do;
  }

  // n - d + 1 <= d * (n//d) <= n, and n//d lies between n and 0 (or -1).
  constexpr bool without_floor(form p, form a, bool rounds) {
    const auto [cofactor, rest] = pool_.split(p, a);
    if (cofactor == no_form) return false;
    const form n = pool_.child(a, 0);
    const form d = pool_.child(a, 1);
    const form share =
        pool_.is_number(d) ? pool_.scale(cofactor, 1, pool_.leading(d)) : pool_.even_quotient(cofactor, d);
    if (pool_.leading(cofactor) > 0) {
      if (!prove(cofactor, false)) return false;
      if (prove(replace(share, pool_.offset(pool_.subtract(n, d), 1), rest), rounds)) return true;
      if (prove(n, true)) return prove(rest, rounds);
      return prove(pool_.offset(n, 1), true) && prove(pool_.subtract(rest, cofactor), rounds);
    }
    if (!prove(pool_.negate(cofactor), false)) return false;
    return prove(replace(share, n, rest), rounds) || (prove(n, true) && prove(replace(cofactor, n, rest), rounds));
  }

  constexpr form replace(form cofactor, form value, form rest) {
    return pool_.add(pool_.multiply(cofactor, value), rest);
  }

  polynomials& pool_;
  int fuel_ = 48;
};

}  // namespace CONFORM_NAMESPACE::detail
