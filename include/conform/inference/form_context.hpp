#pragma once

#include <optional>

#include "conform/inference/context.hpp"

namespace CONFORM_NAMESPACE::detail {

// A context that gives and takes sizes as normal forms. A name is no promise for every value here, so what a rule needs
// of one stays an open condition.
class form_context : public context {
 public:
  struct stated {
    detail::relation kind;
    dim_handle subject;
    dim_handle other;
  };

  form_context() { own().names_are_promises = false; }

  algebra& pool() { return own().pool; }

  // A number is left in `number`, with `known` as its form. A size that has an unknown in it gives `unbound`.
  detail::form form_of(dim_handle size, int64_t& number) {
    engine& e = own();
    const int top = e.root(e.take(size).dim);
    number = e.dims[top].value;
    return e.has_unknown(top) ? unbound : e.dims[top].expression;
  }

  // `no_form` gives an unknown. If it may be negative, making it an axis states that it is not.
  dim_handle dim_of_form(detail::form f, bool may_be_negative) {
    engine& e = own();
    const int dim = f != no_form ? e.add_form(source::symbolic, f) : e.unknown();
    e.dims[dim].may_be_negative = may_be_negative;
    return e.dim(dim);
  }

  // Each condition once, in the order that they arose.
  std::optional<stated> next_condition() {
    engine& e = own();
    if (taken_ >= e.conditions.size()) return std::nullopt;
    const condition c = e.conditions[taken_++];
    return stated{c.kind, e.dim(c.subject.dim), e.dim(c.other.dim)};
  }

 private:
  engine& own() { return access::engine_of(*this); }

  int taken_ = 0;
};

}  // namespace CONFORM_NAMESPACE::detail
