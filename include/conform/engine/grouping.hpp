#pragma once

#include "conform/engine/store.hpp"

namespace CONFORM_NAMESPACE::detail {

// Whether two rows of sizes fall, from the left, into groups of equal size that are one to one, one to many or many to
// one. Only then does a reshape from one to the other keep every element with its neighbours.
class grouping {
 public:
  // Where a group ends in each row.
  struct cut {
    int left;
    int right;
  };

 private:
  enum likeness : unsigned char { different, same_value, same_names };

  // A product, as its factors' names say it and as a number if it is one.
  struct product {
    form names;
    int64_t value = 1;
    bool is_known = true;
  };

  // Calls `visit(end)` for each group that starts at `at` and goes in the direction `step`, until that gives true.
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  constexpr bool any_group(cut at, cut limit, int step, likeness wanted, const auto& visit) {
    if (at.left == limit.left || at.right == limit.right) return false;
    const int back = step < 0 ? 1 : 0;
    const product one_left = times({unbound}, left_[at.left - back]);
    const product one_right = times({unbound}, right_[at.right - back]);
    cut end{at.left + step, at.right + step};
    if (compare(one_left, one_right) == wanted && visit(end)) return true;
    for (product many = one_left; end.left != limit.left;) {
      many = times(many, left_[end.left - back]);
      end.left += step;
      if (compare(many, one_right) == wanted && visit(end)) return true;
    }
    end.left = at.left + step;
    for (product many = one_right; end.right != limit.right;) {
      many = times(many, right_[end.right - back]);
      end.right += step;
      if (compare(one_left, many) == wanted && visit(end)) return true;
    }
    return false;
  }

 public:
  using row = small_vector<int, 8>;

  enum verdict_type : unsigned char { fits, scrambles, undecided };

  verdict_type verdict = scrambles;
  small_vector<cut, 8> cuts;
  cut furthest{0, 0};  // that any groups reach
  int unproved = -1;   // a group whose two sizes have unknowns, and are equal unless there are no elements

  constexpr grouping(store& s, const row& left, const row& right) : s_(s), left_(left), right_(right) {
    if (search({0, 0})) {
      verdict = fits;
    } else if (!is_plain(left) || !is_plain(right)) {
      verdict = around_unknowns();
    }
  }

 private:
  constexpr product times(product p, int dim) {
    const int top = s_.root(dim);
    const dim_record d = s_.dims[top];
    p.is_known = p.is_known && d.expression == known && compute(size_op::multiply, p.value, d.value, p.value);
    const form written = d.expression == known && d.label != no_form ? d.label : s_.form_of(top);
    p.names = p.names == unbound ? written : s_.pool.apply(size_op::multiply, written, p.names);
    return p;
  }

  constexpr likeness compare(product a, product b) {
    if (a.names == b.names && a.names != no_form) return same_names;
    if (s_.pool.sole_atom(a.names) != no_form && s_.pool.sole_atom(b.names) != no_form) return different;
    if (a.is_known || b.is_known) return a.is_known && b.is_known && a.value == b.value ? same_value : different;
    return s_.names_pinned && a.names != no_form && s_.current(a.names) == s_.current(b.names) ? same_value : different;
  }

  // A name that is 1, or a size of 0, can end a group in several places, so this may have to go back.
  constexpr bool search(cut at) {
    const cut limit{left_.size(), right_.size()};
    if (at.left == limit.left && at.right == limit.right) return true;
    const int place = at.left * (limit.right + 1) + at.right;
    if (dead_ends_.contains(place)) return false;
    if (at.left + at.right > furthest.left + furthest.right) furthest = at;
    const auto go_on = [&](cut end) {
      cuts.push_back(end);
      return search(end) || (cuts.pop_back(), false);
    };
    if (any_group(at, limit, 1, same_names, go_on) || any_group(at, limit, 1, same_value, go_on)) return true;
    dead_ends_.push_back(place);
    return false;
  }

  // Whether equal sizes are sure to have equal forms: there is no unknown, floor or maximum.
  constexpr bool is_plain(const row& sizes) {
    algebra::form_list atoms;
    for (const int dim : sizes) s_.pool.collect_atoms(s_.form_of(s_.root(dim)), atoms);
    for (const form atom : atoms) {
      if (s_.pool.kind(atom) != form_kind::name && s_.pool.kind(atom) != form_kind::group) return false;
    }
    return true;
  }

  // Takes groups off both ends. What is left between them is a group too if one side of it is a single size.
  constexpr verdict_type around_unknowns() {
    cut low{0, 0};
    cut high{left_.size(), right_.size()};
    small_vector<cut, 8> from_end;
    const auto rise = [&](cut end) { return cuts.push_back(low = end), true; };
    const auto fall = [&](cut end) { return from_end.push_back(std::exchange(high, end)), true; };
    for (bool moved = true; moved;) {
      moved = false;
      for (const likeness wanted : {same_names, same_value}) {
        moved = moved || any_group(low, high, 1, wanted, rise) || any_group(high, low, -1, wanted, fall);
      }
    }
    if (high.left - low.left > 1 && high.right - low.right > 1) return undecided;
    unproved = cuts.push_back(high);
    while (!from_end.empty()) cuts.push_back(from_end.pop_back());
    return fits;
  }

  store& s_;
  const row& left_;
  const row& right_;
  small_vector<int> dead_ends_;
};

}  // namespace CONFORM_NAMESPACE::detail
