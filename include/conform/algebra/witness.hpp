#pragma once

#include <cstdint>
#include <utility>

#include "conform/algebra/algebra.hpp"

namespace CONFORM_NAMESPACE::detail {

// What admissible values of the names must satisfy: `value` is at least 0, or is a multiple of `divisor`.
struct side_condition {
  form value;
  form divisor;  // `no_form` for a bound

  friend constexpr bool operator==(side_condition, side_condition) = default;
};
using side_conditions = small_vector<side_condition>;

// Looks for admissible values of the names that tell two forms apart. The search is seeded and bounded,
// so both stages find the same values.
class witness {
 public:
  // Only the conditions that share names with the forms, directly or through each other, take part.
  constexpr witness(const algebra& pool, form a, form b, const side_conditions& conditions)
      : pool_(pool), a_(a), b_(b) {
    pool.collect_symbols(a, names_);
    pool.collect_symbols(b, names_);
    shown_ = names_.size();
    for (int i = 1; i < shown_; ++i) {
      for (int j = i; j > 0 && pool.before(names_[j], names_[j - 1]); --j) std::swap(names_[j], names_[j - 1]);
    }
    if (!gather(conditions)) return;
    values_.resize(names_.size(), 0);
    note_constants(a);
    note_constants(b);
    for (int attempt = 0; !found_ && fuel_ > 0; ++attempt) {
      --fuel_;
      for (int i = 0; i < names_.size(); ++i) values_[i] = propose(attempt, i);
      found_ = repair() && differs();
    }
    if (found_) shrink();
  }

  constexpr explicit operator bool() const { return found_; }

  // `B = 2, T = 3`
  constexpr text describe() const {
    text out;
    for (int i = 0; i < shown_; ++i) out.append(i > 0 ? ", " : "", pool_.name_of(names_[i]), " = ", values_[i]);
    return out;
  }

 private:
  // False if they tie in more names than a search could find values for.
  constexpr bool gather(const side_conditions& conditions) {
    small_vector<bool> taken(conditions.size(), false);
    for (int seen = 0; seen < names_.size();) {
      seen = names_.size();
      for (int i = 0; i < conditions.size(); ++i) {
        if (taken[i]) continue;
        algebra::form_list own;
        pool_.collect_symbols(conditions[i].value, own);
        pool_.collect_symbols(conditions[i].divisor, own);
        for (const form name : own) taken[i] = taken[i] || names_.contains(name);
        if (!taken[i]) continue;
        conditions_.push_back(conditions[i]);
        for (const form name : own) {
          if (!names_.contains(name)) names_.push_back(name);
        }
        if (names_.size() > shown_ + most_tied_names) return false;
      }
    }
    return true;
  }

  // Floors and maxima change their behaviour near the constants in them.
  constexpr void note_constants(form p) {
    algebra::form_list atoms;
    pool_.collect_atoms(p, atoms);
    for (const form a : atoms) {
      for (int i = 0; !pool_.is_symbol(a) && i < pool_[a].count; ++i) {
        const int64_t c = pool_.constant_term(pool_.child(a, i));
        if (c > 1 && c < INT64_MAX / 4 && !constants_.contains(c)) constants_.push_back(c);
      }
    }
  }

  constexpr int64_t random(int64_t below) {
    seed_ = seed_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int64_t>(seed_ >> 33U) % below;
  }

  // Small distinct sizes read best, so they come first.
  constexpr int64_t propose(int attempt, int name) {
    if (attempt < 4) return 2 + attempt + name;
    const int64_t style = random(constants_.empty() ? 4 : 6);
    if (style < 2) return random(style == 0 ? 3 : 10);
    if (style < 4) return random(style == 2 ? 40 : 3000);
    return constants_[static_cast<int>(random(constants_.size()))] * (1 + random(2)) + random(3) - 1;
  }

  // Random values seldom meet a divisibility or a high bound, so a name of a failed condition is moved.
  constexpr bool repair() {
    for (int round = 0; round < 4 + 2 * conditions_.size() && fuel_ > 0; ++round) {
      const int failed = first_failed();
      if (failed < 0) return true;
      const side_condition c = conditions_[failed];
      algebra::form_list own;
      pool_.collect_symbols(pool_.is_rational(c.value) ? c.divisor : c.value, own);
      int64_t value = 0;
      if (own.empty() || !evaluate(c.value, value)) return false;
      if (!nudge(c, value, own[static_cast<int>(random(own.size()))])) return false;
    }
    return false;
  }

  constexpr bool nudge(side_condition c, int64_t value, form symbol) {
    constexpr int64_t largest = int64_t{1} << 40;
    int64_t& name = values_[names_.find(symbol)];
    if (name > largest || value > largest || value < -largest) return false;
    if (c.divisor == no_form) {
      name += random(2) - value * (1 + random(3));
      int64_t after = 0;
      if (evaluate(c.value, after) && after < value) name = random(3);
      return true;
    }
    int64_t divisor = 0;
    if (!evaluate(c.divisor, divisor) || divisor < 1 || divisor > largest) return false;
    if (pool_.is_rational(c.value) || pool_.sole_atom(c.divisor) == symbol) {
      name = common_factor(value, name);
    } else if (pool_.constant_term(c.value) != 0 || random(4) == 0) {
      name += divisor - value % divisor;
    } else {
      return compute(size_op::multiply, name, divisor / common_factor(value, divisor), name);
    }
    return true;
  }

  constexpr void shrink() {
    constexpr int few = 16;
    fuel_ = total_fuel / 4;
    for (int64_t& value : values_) {
      const int64_t found = value;
      for (int i = 0; found > few && i < few + constants_.size() && fuel_ > 0; ++i) {
        value = 1 + (i < few ? i : constants_[i - few]);
        if (value < found && first_failed() < 0 && differs()) break;
        value = found;
      }
    }
  }

  constexpr int first_failed() {
    for (int i = 0; i < conditions_.size(); ++i) {
      const side_condition c = conditions_[i];
      int64_t value = 0;
      int64_t divisor = 0;
      if (!evaluate(c.value, value)) return i;
      if (c.divisor == no_form && value < 0) return i;
      if (c.divisor != no_form && !(evaluate(c.divisor, divisor) && compute(size_op::divide, value, divisor, value))) {
        return i;
      }
    }
    return -1;
  }

  constexpr bool differs() {
    int64_t a = 0;
    int64_t b = 0;
    return evaluate(a_, a) && evaluate(b_, b) && a != b;
  }

  constexpr bool evaluate(form p, int64_t& out) {
    evaluator at(pool_, &names_, values_.data());
    const bool defined = at.evaluate(p, out);
    fuel_ -= at.terms_read;
    return defined;
  }

  // In terms evaluated. Sized to leave most of Clang's default constexpr step limit to the rule.
  static constexpr int total_fuel = 1600;
  static constexpr int most_tied_names = 32;

  const algebra& pool_;
  form a_;
  form b_;
  algebra::form_list names_;
  int shown_ = 0;
  small_vector<int64_t, 32> values_;
  small_vector<int64_t, 32> constants_;
  side_conditions conditions_;
  std::uint64_t seed_ = 1;
  int fuel_ = total_fuel;
  bool found_ = false;
};

}  // namespace CONFORM_NAMESPACE::detail
