#pragma once

#include "conform/algebra/bounds.hpp"
#include "conform/algebra/polynomials.hpp"

namespace CONFORM_NAMESPACE::detail {

// The normal form of size expressions. `%` and `min` are rewritten to `//` and `max`, so the atoms are names,
// unknowns, floors, maxima, and sums that divide.
//
// Every rewrite keeps the value wherever the side conditions hold: each divisor is at least 1 and each exact
// division is even. Recording those is the caller's job. Different forms may still be equal in value.
class algebra : public polynomials {
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  template <class F>
  constexpr form substitute_atom(form a, const F& value_of) {
    if (is_symbol(a)) return value_of(a);
    form_list inner;
    for (int i = 0; i < (*this)[a].count; ++i) inner.push_back(substitute(child(a, i), value_of));
    if (kind(a) == form_kind::floor) return floor(inner[0], inner[1]);
    return kind(a) == form_kind::max ? maximum(inner) : inner[0];
  }

 public:
  using form_list = small_vector<form, 8>;

  // A model repeats its arithmetic layer after layer, so the last result for each left operand is kept.
  constexpr form apply(size_op op, form p, form q) {
    if (p >= recent_.size()) recent_.resize(p + 1, {op, no_form, no_form});
    if (recent_[p].op == op && recent_[p].right == q) return recent_[p].result;
    const form made = normalise(op, p, q);
    recent_[p] = {op, q, made};
    return made;
  }

  constexpr bool nonnegative(form p) { return bounds::nonnegative(*this, p); }
  constexpr bool at_least(form p, form q) { return bounds::at_least(*this, p, q); }

  // Normalises `p` again with each name or unknown replaced by `value_of(atom)`.
  template <class F>
  constexpr form substitute(form p, const F& value_of) {
    if (p == no_form || is_rational(p)) return p;
    form sum = number(0);
    for (int i = 0; i < terms(p); ++i) {
      const form m = monomial(p, i);
      form product = term(unit(), coefficient(p, i), denominator(p));
      for (int j = 0; j < factors(m); ++j) {
        const form value = substitute_atom(atom(m, j), value_of);
        for (int64_t e = exponent(m, j); e > 0; --e) product = multiply(product, value);
        for (int64_t e = exponent(m, j); e < 0; ++e) product = quotient(product, value);
      }
      sum = add(sum, product);
    }
    return cancel(sum);
  }

  // An id for the two together, which is no expression.
  constexpr form pair_of(form p, form q) { return make_atom(form_kind::group, {p, q}); }

  constexpr form replace(form p, form symbol, form value) {
    return substitute(p, [&](form a) { return a == symbol ? value : of_atom(a); });
  }

  // p = numerator / divisor, both whole and the divisor positive.
  struct fraction {
    form numerator;
    form divisor;
  };

  constexpr fraction as_fraction(form p) {
    if (p == no_form || is_whole(p)) return {p, number(1)};
    const form divisor = term(combine(unit(), lowest_over(p, unit()), -1), denominator(p));
    return {expand_groups(multiply(p, divisor)), expand_groups(divisor)};
  }

 private:
  struct computed {
    size_op op;
    form right;
    form result;
  };

  constexpr form normalise(size_op op, form p, form q) {
    switch (op) {
      case size_op::add: return cancel(add(p, q));
      case size_op::subtract: return cancel(subtract(p, q));
      case size_op::multiply: return cancel(multiply(p, q));
      case size_op::divide: return quotient(p, q);
      case size_op::floor_divide: return floor(p, q);
      case size_op::modulo: return cancel(subtract(p, multiply(q, floor(p, q))));
      case size_op::min: return negate(maximum({negate(p), negate(q)}));
      default: return maximum({p, q});
    }
  }

  constexpr form make_atom(form_kind kind, const form_list& children) {
    small_vector<int64_t, 32> words;
    for (const form c : children) words.push_back(c);
    return intern(kind, words.begin(), words.size());
  }

  // The largest term that divides all of `parts` and is never negative. The parts are whole and not all 0.
  constexpr form shared_factor(const form_list& parts) {
    form m = no_form;
    int64_t c = 0;
    for (const form p : parts) {
      if (is_zero(p)) continue;
      m = lowest_over(p, m == no_form ? monomial(p, 0) : m);
      c = content(p, c);
    }
    for (int i = factors(m) - 1; i >= 0; --i) {
      if (!bounds::nonnegative_atom(*this, atom(m, i))) m = combine(m, power(atom(m, i), exponent(m, i)), -1);
    }
    return term(m, c);
  }

  constexpr form over_term(form p, form t) {
    return multiply(p, term(combine(unit(), monomial(t, 0), -1), 1, leading(t)));
  }

  // ---- Exact division

  // Multiplies by the inverse. What is left of the divisor beside a single term becomes a group.
  constexpr form quotient(form p, form q) {
    const auto [divisor, multiplier] = as_fraction(q);
    if (divisor == no_form || is_zero(divisor) || (is_number(divisor) && leading(divisor) < 0)) return no_form;
    const form factor = shared_factor({divisor});
    const form rest = over_term(divisor, factor);
    p = over_term(multiply(p, multiplier), factor);
    if (rest != number(1)) p = multiply(p, term(power(make_atom(form_kind::group, {rest}), -1), 1));
    return cancel(p);
  }

  constexpr form first_group(form p, int64_t sign, const form_list& skip = {}) const {
    for (int i = 0; i < terms(p); ++i) {
      const form m = monomial(p, i);
      for (int j = 0; j < factors(m); ++j) {
        const form a = atom(m, j);
        if (kind(a) == form_kind::group && exponent(m, j) * sign > 0 && !skip.contains(a)) return a;
      }
    }
    return no_form;
  }

  constexpr form expand_groups(form p) {
    for (form g = first_group(p, 1); g != no_form; g = first_group(p, 1)) {
      const form part = select(p, [&](int i) { return exponent_of(monomial(p, i), g) > 0; });
      p = add(subtract(p, part), multiply(multiply(part, term(power(g, -1), 1)), child(g, 0)));
    }
    return p;
  }

  // (X*P + X*T) / (P+T) is X.
  constexpr form cancel(form p) {
    form_list tried;
    for (form g = first_group(p, -1); g != no_form; g = first_group(p, -1, tried)) {
      tried.push_back(g);
      const form part = select(p, [&](int i) { return exponent_of(monomial(p, i), g) < 0; });
      const form below = term(lowest_over(part, unit()), 1, denominator(part));
      if (below == no_form) continue;
      const form above = scale(over_term(part, below), denominator(part));
      const form k = even_quotient(above, child(g, 0));
      if (k != no_form) p = add(subtract(p, part), multiply(multiply(k, of_atom(g)), below));
    }
    return p;
  }

  // ---- Floor division

  constexpr form floor(form p, form q) {
    const fraction top = as_fraction(p);
    const fraction bottom = as_fraction(q);
    return whole_floor(multiply(top.numerator, bottom.divisor), multiply(bottom.numerator, top.divisor), true);
  }

  constexpr form whole_floor(form n, form d, bool may_reflect) {
    if (n == no_form || d == no_form || (is_number(d) && leading(d) < 1)) return no_form;
    if (d == number(1) || is_zero(n)) return n;

    // Common factors cancel: (2*T) // (2*K) is T // K.
    if (const form factor = shared_factor({n, d}); factor != number(1)) {
      return whole_floor(over_term(n, factor), over_term(d, factor), may_reflect);
    }
    // They do so beside a constant too, whose remainder cannot carry: (2*T+1) // 4 is T // 2.
    const form variable = offset(n, -constant_term(n));
    if (const int64_t g = content(variable, content(d)); g > 1) {
      return whole_floor(offset(scale(variable, 1, g), floor_quotient(constant_term(n), g)), scale(d, 1, g),
                         may_reflect);
    }
    if (const form merged = merge_floors(n, d); merged != no_form) return merged;

    // Multiples of the divisor move out: (T+K-1) // K is (T-1) // K + 1.
    if (const form k = long_divide(n, d, floor_quotient); !is_zero(k)) {
      return add(k, whole_floor(subtract(n, multiply(k, d)), d, may_reflect));
    }
    if (nonnegative(n) && at_least(d, offset(n, 1))) return number(0);

    // n // d is -((d-1-n) // d). Of each such pair only one is an atom, so T - T//2 is (T+1) // 2.
    if (may_reflect && is_mirror_image(n, d)) return negate(whole_floor(offset(subtract(d, n), -1), d, false));
    return of_atom(make_atom(form_kind::floor, {n, d}));
  }

  // Nested floors merge: (A + B//m) // d is (A*m + B) // (m*d).
  constexpr form merge_floors(form n, form d) {
    for (int i = 0; i < terms(n); ++i) {
      const form inner = sole_atom(term(monomial(n, i), 1));
      const int64_t sign = coefficient(n, i);
      if (inner == no_form || kind(inner) != form_kind::floor || (sign != 1 && sign != -1)) continue;
      const form m = child(inner, 1);
      const form rest = subtract(n, term_of(n, i));
      if (mentions(rest, inner) || mentions(d, inner)) continue;
      const form b = sign == 1 ? child(inner, 0) : offset(subtract(m, child(inner, 0)), -1);
      return whole_floor(add(multiply(rest, m), b), multiply(m, d), true);
    }
    return no_form;
  }

  // The atom is the one whose first coefficient that differs is the lower, modulo a constant divisor.
  constexpr bool is_mirror_image(form n, form d) const {
    if (!is_number(d)) return leading(n) < 0;
    const int64_t k = leading(d);
    for (int i = 0; i < terms(n) && factors(monomial(n, i)) > 0; ++i) {
      if (coefficient(n, i) != k - coefficient(n, i)) return coefficient(n, i) > k - coefficient(n, i);
    }
    return constant_term(n) > k - 1 - constant_term(n);
  }

  // ---- Maximum

  constexpr form maximum(form_list args) {
    if (!flatten_max(args)) return no_form;
    // An argument that never exceeds another leaves.
    for (int i = args.size() - 1; i >= 0; --i) {
      for (int j = 0; j < args.size(); ++j) {
        if (i == j || !at_least(args[j], args[i])) continue;
        args.erase(i);
        break;
      }
    }
    if (args.size() == 1) return args[0];
    for (int i = 0; args.size() == 2 && i < 2; ++i) {
      if (const form simpler = split_clamp(args[i], args[1 - i]); simpler != no_form) return simpler;
      if (const form simpler = step_as_floor(args[i], args[1 - i]); simpler != no_form) return simpler;
    }
    return max_atom(args);
  }

  // The maximum atom in `p` whose cofactor, taken with `sign`, is never negative.
  constexpr form find_max(form p, int64_t sign) {
    for (int i = 0; i < terms(p); ++i) {
      const form m = monomial(p, i);
      for (int j = 0; j < factors(m) && coefficient(p, i) * sign > 0; ++j) {
        if (kind(atom(m, j)) != form_kind::max) continue;
        const form cofactor = split(p, atom(m, j)).cofactor;
        if (is_whole(cofactor) && nonnegative(scale(cofactor, sign))) return atom(m, j);
      }
    }
    return no_form;
  }

  // max(R + c*max(A,B), X) is max(R + c*A, R + c*B, X) for c >= 0.
  constexpr bool flatten_max(form_list& args) {
    constexpr int most_arguments = 16;
    for (int i = 0; i < args.size(); ++i) {
      if (args[i] == no_form) return false;
      const form inner = find_max(args[i], 1);
      if (inner == no_form || args.size() + (*this)[inner].count > most_arguments) continue;
      const auto [cofactor, rest] = split(args[i], inner);
      for (int j = 0; j < (*this)[inner].count; ++j) args.push_back(add(multiply(cofactor, child(inner, j)), rest));
      args.erase(i--);
    }
    return true;
  }

  // A clamp splits into its two bounds: max(L, min(X,U)) is max(L,X) + min(X,U) - X for L <= U.
  // Clamping in either order then gives one form.
  constexpr form split_clamp(form low, form clamped) {
    const form inner = find_max(clamped, -1);
    if (inner == no_form || (*this)[inner].count != 2) return no_form;
    const auto [cofactor, rest] = split(clamped, inner);
    for (int i = 0; i < 2; ++i) {
      if (!at_least(add(multiply(cofactor, child(inner, i)), rest), low)) continue;
      const form x = add(multiply(cofactor, child(inner, 1 - i)), rest);
      return add(maximum({low, x}), subtract(clamped, x));
    }
    return no_form;
  }

  // Where -1 <= A-B < K, B wins just when (A-B) // K is -1. So min(T%K,1) is a difference of floors.
  constexpr form step_as_floor(form a, form b) {
    const form gap = subtract(a, b);
    form_list atoms;
    collect_atoms(gap, atoms);
    for (const form inner : atoms) {
      if (kind(inner) != form_kind::floor) continue;
      const form k = child(inner, 1);
      if (at_least(k, offset(gap, 1)) && nonnegative(offset(gap, 1))) return subtract(a, floor(gap, k));
    }
    return no_form;
  }

  // Shared terms and factors move out: max(P+2*T, P+4) is P + 2*max(T,2).
  constexpr form max_atom(form_list args) {
    bool whole = true;
    for (const form p : args) whole = whole && is_whole(p);
    form shift = number(0);
    form factor = number(1);
    if (whole) {
      shift = args[0];
      for (const form p : args) {
        const form gap = subtract(p, shift);
        shift = add(shift, select(gap, [&](int i) { return coefficient(gap, i) < 0; }));
      }
      for (form& p : args) p = subtract(p, shift);
      if (args.contains(no_form)) return no_form;
      factor = shared_factor(args);
    }
    form_list sorted;
    for (form p : args) {
      p = over_term(p, factor);
      int at = sorted.size();
      while (at > 0 && before(p, sorted[at - 1])) --at;
      sorted.insert(at, p);
    }
    return add(shift,
               multiply(factor, factor == number(1) ? of_atom(make_atom(form_kind::max, sorted)) : maximum(sorted)));
  }

  small_vector<computed, 64> recent_;
};

}  // namespace CONFORM_NAMESPACE::detail
