#pragma once

#include "conform/algebra/algebra.hpp"
#include "conform/algebra/witness.hpp"

namespace CONFORM_NAMESPACE::detail {

// Proves that a form is 0 for all admissible values, where normalising alone does not show it.
// Each step changes variables so that a floor or a maximum falls away. The new variables cover at least the
// admissible values of the old ones, so a proof for them is a proof. False means only "not proved".
class prover {
 public:
  static constexpr bool vanishes(algebra& pool, form p, side_conditions conditions) {
    prover self(pool);
    for (int i = 0; i < conditions.size(); ++i) self.assume(conditions[i], p, conditions);
    return self.prove(p, 0);
  }

 private:
  static constexpr int64_t budget = 1500;  // of interning, sized for Clang's default constexpr step limit
  static constexpr int64_t most_residues = 32;
  static constexpr int deepest = 8;

  constexpr explicit prover(algebra& pool) : pool_(pool), deadline_(pool.work() + budget) {}

  constexpr form fresh() { return pool_.of_atom(pool_.unknown_atom(--serial_)); }

  // A symbol x such that p = x + rest, with x not in the rest. `no_form` if there is none.
  constexpr form isolated(form p, form avoid = no_form) {
    for (int i = 0; i < pool_.terms(p); ++i) {
      const form x = pool_.sole_atom(pool_.term_of(p, i));
      if (x == no_form || !pool_.is_symbol(x) || pool_.mentions(avoid, x)) continue;
      if (!pool_.mentions(pool_.subtract(p, pool_.of_atom(x)), x)) return x;
    }
    return no_form;
  }

  // Rewrites `p` for the case that `expression`, in which `x` is isolated, equals `value`.
  constexpr form where(form p, form x, form expression, form value) {
    return pool_.replace(p, x, pool_.add(pool_.subtract(value, expression), pool_.of_atom(x)));
  }

  // An exact D/H makes D a multiple H*q.
  constexpr void assume(side_condition c, form& p, side_conditions& others) {
    const form x = isolated(c.value, c.divisor);
    if (c.divisor == no_form || x == no_form || !pool_.nonnegative(c.value)) return;
    const form value = pool_.multiply(c.divisor, fresh());
    p = where(p, x, c.value, value);
    for (side_condition& other : others) {
      other = {where(other.value, x, c.value, value), where(other.divisor, x, c.value, value)};
    }
  }

  constexpr bool prove(form p, int depth) {
    if (pool_.is_zero(p)) return true;
    if (p == no_form || depth == deepest || pool_.work() > deadline_) return false;
    algebra::form_list atoms;
    pool_.collect_atoms(p, atoms);
    for (const form a : atoms) {
      if (pool_.work() > deadline_) return false;
      if (pool_.kind(a) == form_kind::max && by_winner(p, a, depth + 1)) return true;
      if (pool_.kind(a) == form_kind::floor && by_remainder(p, a, depth + 1)) return true;
    }
    return pool_.nonnegative(p) && pool_.nonnegative(pool_.negate(p));
  }

  // One argument of a maximum is ahead of another, or it is not.
  constexpr bool by_winner(form p, form a, int depth) {
    const form gap = pool_.subtract(pool_.child(a, 0), pool_.child(a, 1));
    return where_nonnegative(p, gap, depth) && where_nonnegative(p, pool_.offset(pool_.negate(gap), -1), depth);
  }

  // Proves p = 0 wherever gap >= 0.
  constexpr bool where_nonnegative(form p, form gap, int depth) {
    if (gap == no_form) return false;
    if (const form x = isolated(gap); x != no_form && !pool_.nonnegative(pool_.subtract(gap, pool_.of_atom(x)))) {
      return prove(where(p, x, gap, fresh()), depth);
    }
    // c - x - ... >= 0 leaves x few values, or makes it c - ... - y.
    const form x = isolated(pool_.negate(gap));
    if (x == no_form) return false;
    const form top = pool_.add(gap, pool_.of_atom(x));
    const form others = pool_.offset(top, -pool_.constant_term(top));
    if (pool_.is_whole(top) && pool_.constant_term(top) < most_residues && pool_.nonnegative(pool_.negate(others))) {
      return for_each_below(pool_.constant_term(top) + 1, p, x, pool_.number(0), depth);
    }
    return prove(pool_.replace(p, x, pool_.subtract(top, fresh())), depth);
  }

  constexpr bool by_remainder(form p, form a, int depth) {
    const form n = pool_.child(a, 0);
    const form d = pool_.child(a, 1);
    if (pool_.is_number(d)) {
      // x = k*q + r for each r below k.
      algebra::form_list symbols;
      pool_.collect_symbols(n, symbols);
      if (pool_.leading(d) <= most_residues) {
        return for_each_below(pool_.leading(d), p, symbols[0], pool_.multiply(d, fresh()), depth);
      }
    }
    // n = d*(q-1) + r with 0 <= r < d, for n >= -1.
    const form x = isolated(n, d);
    if (x == no_form || !pool_.nonnegative(pool_.offset(n, 1))) return false;
    const form r = fresh();
    const form q = pool_.offset(fresh(), pool_.nonnegative(n) ? 0 : -1);
    const form room = pool_.offset(pool_.subtract(d, r), -1);
    const form divided = where(p, x, n, pool_.add(pool_.multiply(d, q), r));
    return !pool_.is_number(d) && where_nonnegative(divided, room, depth);
  }

  constexpr bool for_each_below(int64_t count, form p, form x, form base, int depth) {
    for (int64_t r = 0; r < count; ++r) {
      if (pool_.work() > deadline_ || !prove(pool_.replace(p, x, pool_.offset(base, r)), depth)) return false;
    }
    return true;
  }

  algebra& pool_;
  int64_t deadline_;
  int64_t serial_ = 0;  // negative, apart from the owner's unknowns
};

}  // namespace CONFORM_NAMESPACE::detail
