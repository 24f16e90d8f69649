#pragma once

#include "conform/algebra/polynomials.hpp"

namespace CONFORM_NAMESPACE::detail {

// The value of a form at one point.
class evaluator {
 public:
  int terms_read = 0;

  // `values` has one for each of `symbols`. Without symbols, every name and unknown has the first value.
  constexpr evaluator(const polynomials& pool, const small_vector<form, 8>* symbols, const int64_t* values)
      : pool_(pool), symbols_(symbols), values_(values) {}

  // False where the value is not a 64-bit integer.
  constexpr bool evaluate(form p, int64_t& out) {
    int64_t sum = 0;
    int64_t sum_divisor = 1;
    for (int i = 0; i < pool_.terms(p); ++i) {
      ++terms_read;
      int64_t above = pool_.coefficient(p, i);
      int64_t below = 1;
      if (!evaluate_monomial(pool_.monomial(p, i), above, below) || below < 1) return false;
      if (!multiply(sum, below) || !multiply(above, sum_divisor) || !multiply(sum_divisor, below)) return false;
      if (!compute(size_op::add, sum, above, sum)) return false;
    }
    return multiply(sum_divisor, pool_.denominator(p)) && compute(size_op::divide, sum, sum_divisor, out);
  }

 private:
  constexpr bool evaluate_monomial(form m, int64_t& above, int64_t& below) {
    for (int j = 0; j < pool_.factors(m); ++j) {
      const int64_t exponent = pool_.exponent(m, j);
      int64_t value = 0;
      if (!evaluate_atom(pool_.atom(m, j), value)) return false;
      for (int64_t e = exponent < 0 ? -exponent : exponent; e > 0; --e) {
        if (!multiply(exponent < 0 ? below : above, value)) return false;
      }
    }
    return true;
  }

  constexpr bool evaluate_atom(form a, int64_t& out) {
    if (pool_.is_symbol(a)) {
      out = values_[symbols_ != nullptr ? symbols_->find(a) : 0];
      return true;
    }
    const size_op op = pool_.kind(a) == form_kind::floor ? size_op::floor_divide : size_op::max;
    if (!evaluate(pool_.child(a, 0), out)) return false;
    for (int i = 1; i < pool_[a].count; ++i) {
      int64_t next = 0;
      if (!evaluate(pool_.child(a, i), next) || !compute(op, out, next, out)) return false;
    }
    return true;
  }

  static constexpr bool multiply(int64_t& value, int64_t by) { return compute(size_op::multiply, value, by, value); }

  const polynomials& pool_;
  const small_vector<form, 8>* symbols_;
  const int64_t* values_;
};

}  // namespace CONFORM_NAMESPACE::detail
