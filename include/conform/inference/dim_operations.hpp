#pragma once

#include <string_view>

#include "conform/inference/handles.hpp"
#include "conform/inference/lowering.hpp"

namespace conform::detail {

// The part of `context` that works on dimensions.
//
// A `reason` is added to the diagnostic; it must be a literal, or outlive the context.
class dim_operations {
 public:
  constexpr dim_handle make_dim(const dim_or_size& size) { return e_.dim(e_.take(size)); }
  constexpr dim_handle unknown_dim() { return e_.dim(e_.unknown()); }

  // `P+T`, `B=32`, `?`. Its names are the caller's, and hold throughout the context.
  constexpr dim_handle parse_dim(std::string_view notation) {
    const operand dim{lower_size(e_, notation), -1};
    check_label(e_, dim);
    return e_.dim(dim);
  }

  // ---- Conditions

  // Unifies the two. Gives `expected`, unless only `actual` is known. A diagnostic blames `actual`.
  constexpr dim_handle merge(const dim_or_size& expected, const dim_or_size& actual, const char* reason = nullptr) {
    const operand a = e_.take(expected);
    const operand b = e_.take(actual);
    return e_.dim(e_.holds_at_once(relation::equal, b.dim, a.dim) ? a : unify(a, b, reason));
  }

  // Gives `dim` if it was known, else a new dimension.
  constexpr dim_handle with_value(dim_handle dim, std::int64_t value) {
    const dim_handle wanted = make_dim(value);
    const bool was_known = e_.is_known(e_.root(e_.take(dim).dim));
    merge(wanted, dim);
    return was_known ? dim : wanted;
  }

  constexpr void require_at_least(const dim_or_size& dim, const dim_or_size& bound, const char* reason = nullptr) {
    require(relation::at_least, dim, bound, reason);
  }
  constexpr void require_at_most(const dim_or_size& dim, const dim_or_size& bound, const char* reason = nullptr) {
    require(relation::at_most, dim, bound, reason);
  }
  // Only 0 is a multiple of 0.
  constexpr void require_divisible(const dim_or_size& dim, const dim_or_size& divisor, const char* reason = nullptr) {
    require(relation::divisible, dim, divisor, reason);
  }

  // The size that both stretch to. Only a plain 1 stretches, never a name.
  constexpr dim_handle broadcast(dim_handle a, dim_handle b) {
    const operand left = e_.take(a);
    return e_.dim(e_.broadcast(left, e_.take(b)));
  }

  // `dim` must be a plain 1, or `target`.
  constexpr dim_handle broadcast_to(dim_handle dim, dim_handle target, const char* reason = nullptr) {
    require(relation::stretches, dim, target, reason);
    return target;
  }

  // As a contract does: gives `actual` the name or expression `expected`. Unlike `merge`, a name binds to a
  // plain number. Only another name refutes it.
  constexpr dim_handle bind(dim_handle expected, dim_handle actual) {
    const operand name = e_.take(expected);
    const operand size = e_.take(actual);
    const int top = e_.root(size.dim);
    const form symbol = e_.dims[name.dim].made;
    if (!e_.is_known(top) || symbol <= known || e_.pool[symbol].has_unknown) return merge(expected, actual);
    const int named = labelled(e_, name.dim, e_.dims[top].value);
    e_.require(relation::equal, size, {named, -1});
    e_.require(relation::pinned, {e_.dims[size.dim].made == known ? size.dim : named, size.place}, name);
    return e_.dim(named);
  }

  // ---- Arithmetic. Where the result is an operand, as in `a + 0`, these give that very handle.

  constexpr dim_handle add(const dim_or_size& a, const dim_or_size& b) { return arithmetic(size_op::add, a, b); }
  constexpr dim_handle multiply(const dim_or_size& a, const dim_or_size& b) {
    return arithmetic(size_op::multiply, a, b);
  }
  constexpr dim_handle divide(const dim_or_size& a, const dim_or_size& b) { return arithmetic(size_op::divide, a, b); }
  constexpr dim_handle floor_divide(const dim_or_size& a, const dim_or_size& b) {
    return arithmetic(size_op::floor_divide, a, b);
  }
  constexpr dim_handle min(const dim_or_size& a, const dim_or_size& b) { return arithmetic(size_op::min, a, b); }
  constexpr dim_handle max(const dim_or_size& a, const dim_or_size& b) { return arithmetic(size_op::max, a, b); }

  // Unlike `a - b`, a negative result fails here and now.
  constexpr dim_handle subtract(const dim_or_size& a, const dim_or_size& b) {
    const dim_handle left = make_dim(a);
    const dim_handle right = make_dim(b);
    require_at_least(left, right, "their difference is a size");
    return arithmetic(size_op::subtract, left, right);
  }

  // Always a new dimension. A 0 anywhere gives 0, whatever the others would multiply to.
  constexpr dim_handle product(const dim_list& dims) {
    if (dims.size() < 2) return dims.empty() ? make_dim(1) : dims[0] * 1;
    for (const dim_handle d : dims) {
      if (is(e_.take(d), 0)) return d * 1;
    }
    const int first = first_factor(dims);
    dim_handle total = dims[first];
    for (int i = 0; i < dims.size(); ++i) {
      if (i != first) total = total * dims[i];
    }
    return total;
  }

 protected:
  // Outside a rule, which has a transaction of its own, a merge that fails leaves nothing half unified.
  class undo_on_failure {
   public:
    constexpr explicit undo_on_failure(engine& e) : e_(e), active_(e.frame < 0 && !e.failed) {
      if (active_) mark_ = e.begin_changes();
    }
    undo_on_failure(const undo_on_failure&) = delete;
    undo_on_failure& operator=(const undo_on_failure&) = delete;
    constexpr ~undo_on_failure() {
      if (active_) e_.failed ? e_.undo(mark_) : e_.keep(mark_);
    }

   private:
    engine& e_;
    bool active_;
    store::mark mark_;
  };

  engine e_;

 private:
  [[gnu::always_inline]] constexpr void require(relation kind, const dim_or_size& subject, const dim_or_size& other,
                                                const char* reason) {
    const operand first = e_.take(subject);
    if (!e_.holds_of_number(kind, first.dim, other)) require(kind, first, other, reason);
  }
  [[gnu::noinline]] constexpr void require(relation kind, operand first, const dim_or_size& other, const char* reason) {
    const operand second = e_.take(other);
    if (!e_.holds_at_once(kind, first.dim, second.dim)) impose(kind, first, second, reason);
  }

  [[gnu::noinline]] constexpr operand unify(operand expected, operand actual, const char* reason) {
    const bool learns = e_.has_unknown(e_.root(expected.dim)) && !e_.has_unknown(e_.root(actual.dim));
    impose(relation::equal, actual, expected, reason);
    return learns ? actual : expected;
  }

  // An equation binds an unknown before the conditions that waited for it are judged, and one of those may fail.
  [[gnu::noinline]] constexpr void impose(relation kind, operand subject, operand other, const char* reason) {
    const undo_on_failure guard(e_);
    e_.submit(kind, subject, other, reason);
  }

  constexpr bool is(operand o, int64_t value) {
    const int top = e_.root(o.dim);
    return e_.is_known(top) && e_.dims[top].value == value;
  }

  // Where the leading numbers overflow, a product starts with the first other size, which may yet be 0.
  constexpr int first_factor(const dim_list& dims) {
    int64_t total = 1;
    bool fits = true;
    for (int i = 0; i < dims.size(); ++i) {
      const int top = e_.root(e_.take(dims[i]).dim);
      if (!e_.is_known(top)) return fits ? 0 : i;
      fits = fits && compute(size_op::multiply, total, e_.dims[top].value, total);
    }
    return 0;
  }

  constexpr dim_handle arithmetic(size_op op, const dim_or_size& left, const dim_or_size& right) {
    const operand a = e_.take(left);
    const operand b = e_.take(right);
    // Arithmetic on B=32 gives a plain number.
    if (const operand* same = operand_as_result(op, a, b); same != nullptr) {
      const int top = e_.root(same->dim);
      if (!e_.is_known(top) || e_.dims[top].label == no_form) return e_.dim(*same);
    }
    return e_.dim(e_.operate(op, a, b));
  }

  constexpr const operand* operand_as_result(size_op op, const operand& a, const operand& b) {
    switch (op) {
      case size_op::add: return is(a, 0) ? &b : neutral(a, b, 0);
      case size_op::subtract: return neutral(a, b, 0);
      case size_op::multiply:
        if (is(a, 0) || is(b, 0)) return is(a, 0) ? &a : &b;
        return is(a, 1) ? &b : neutral(a, b, 1);
      case size_op::min:
      case size_op::max: return extreme(op, a, b);
      default: return neutral(a, b, 1);
    }
  }

  constexpr const operand* neutral(const operand& a, const operand& b, int64_t value) {
    return is(b, value) ? &a : nullptr;
  }

  constexpr const operand* extreme(size_op op, const operand& a, const operand& b) {
    const int x = e_.root(a.dim);
    const int y = e_.root(b.dim);
    if (e_.is_known(x) && e_.is_known(y)) {
      const bool second =
          op == size_op::min ? e_.dims[y].value < e_.dims[x].value : e_.dims[y].value > e_.dims[x].value;
      return second ? &b : &a;
    }
    if (op == size_op::max || e_.dims[a.dim].may_be_negative || e_.dims[b.dim].may_be_negative) return nullptr;
    return is(a, 0) ? &a : neutral(b, b, 0);
  }
};

}  // namespace conform::detail
