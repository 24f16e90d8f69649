#pragma once

#include <cstdint>
#include <optional>

#include "conform/inference/any_shape.hpp"
#include "conform/inference/solver.hpp"

namespace conform {

class dim_handle;
class shape_handle;

namespace detail {

// A reference to a record. The serial tells a context from a dead one at the same address.
struct reference {
  class engine* owner = nullptr;
  int index = -1;
  std::uint16_t serial = 0;
  std::int16_t place = -1;
};

// The solver, with the identity that handles are checked against.
class engine : public solver {
 public:
  constexpr engine() {
    if (!std::is_constant_evaluated()) serial_ = next_serial();
  }
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  constexpr ~engine() = default;

  constexpr dim_handle dim(operand o);
  constexpr dim_handle dim(int index);
  constexpr shape_handle shape(int index, int input = -1);

  // A handle that is not this context's fails, and reads as an unknown.
  constexpr operand take(dim_handle h);
  constexpr int take(shape_handle h);
  constexpr int take_optional(shape_handle h);
  static constexpr const reference& reference_of(const auto& handle) { return handle.ref_; }

  constexpr int unknown_shape(int rank, element_type element = element_type::unspecified) {
    const int first = axes.size();
    for (int i = 0; i < rank; ++i) axes.push_back(unknown());
    return add_shape(first, rank, element);
  }

  constexpr void fail_with(error_kind kind, const auto&... pieces) {
    fail([&](explainer&) { return diagnostic{.kind = kind, .note = text::of(pieces...)}; });
  }

 private:
  static std::uint16_t next_serial() {
    static thread_local std::uint16_t count = 0;
    return ++count;
  }

  constexpr bool owns(const reference& r, int count) const {
    return r.owner == this && r.serial == serial_ && r.index >= 0 && r.index < count;
  }

  [[gnu::cold, gnu::noinline]] constexpr void reject(const reference& r) {
    fail_with(error_kind::misuse, r.owner == nullptr
                                      ? "an absent input or an empty handle was used as if it held a value"
                                      : "a handle was used in a context that did not make it");
  }

  constexpr reference refer(int index, int place) {
    return {this, index, serial_, static_cast<std::int16_t>(place <= INT16_MAX ? place : -1)};
  }

  std::uint16_t serial_ = 0;
};

constexpr engine& owner_of(const reference& r) {
  if (r.owner == nullptr) throw_misuse("an absent input or an empty handle was used as if it held a value");
  return *r.owner;
}

}  // namespace detail

// A dimension in a context, valid as long as that context.
class dim_handle {
 public:
  constexpr dim_handle() = default;

  // Asking is a branch on run-time data. If the answer is empty in the compiler, a typed call runs the whole
  // rule at run time instead of a plan, so prefer the context's conditions and arithmetic.
  constexpr std::optional<std::int64_t> value() const {
    detail::engine& e = detail::owner_of(ref_);
    const int top = e.root(e.take(*this).dim);
    if (e.is_known(top)) return e.dims[top].value;
    e.mark_partial();
    return std::nullopt;
  }

  // Whether it is written as that number, as the -1 of a reshape is. Not a branch on run-time data.
  constexpr bool is_literal(std::int64_t number) const {
    detail::engine& e = detail::owner_of(ref_);
    const detail::dim_record& d = e.dims[e.take(*this).dim];
    return d.made == detail::known && d.value == number;
  }

  // Whether it goes by a name or an expression in names, as `B`, `B=32` and `P+T` do. The same at both stages.
  constexpr bool is_named() const {
    detail::engine& e = detail::owner_of(ref_);
    const detail::dim_record& d = e.dims[e.take(*this).dim];
    return d.made == detail::known ? d.from == detail::source::constant && d.a >= 0
                                   : d.made != detail::unbound && !e.pool[d.made].has_unknown;
  }

  constexpr text to_text() const {
    detail::engine& e = detail::owner_of(ref_);
    return e.print_dim(e.take(*this).dim);
  }

 private:
  friend detail::engine;
  detail::reference ref_;
};

using dim_list = small_vector<dim_handle, 8>;

// A shape in a context, valid as long as that context. A default-constructed one is an absent input.
class shape_handle {
 public:
  constexpr shape_handle() = default;

  constexpr explicit operator bool() const { return ref_.owner != nullptr; }

  // Empty if unknown, in which case a typed call runs the whole rule at run time.
  constexpr std::optional<int> rank() const {
    detail::engine& e = detail::owner_of(ref_);
    const int count = e.rank(e.take(*this));
    if (count >= 0) return count;
    e.mark_partial();
    return std::nullopt;
  }

  // Negative axes count from the end. One out of range fails; of an unknown rank, each is a new unknown.
  constexpr dim_handle operator[](std::int64_t axis) const {
    detail::engine& e = detail::owner_of(ref_);
    const int shape = e.take(*this);
    const detail::shape_record& s = e.shapes[e.structure(shape)];
    const int count = s.rank;
    if (axis >= -count && axis < count) return axis_of(e, s, static_cast<int>(axis < 0 ? axis + count : axis));
    e.mark_partial();
    if (count >= 0) e.fail([&](detail::explainer& x) { return x.axis_out_of_range(shape, ref_.place, axis); });
    return e.dim(e.unknown());
  }

  // Empty for an unknown rank.
  constexpr dim_list dims() const {
    dim_list all;
    detail::engine& e = detail::owner_of(ref_);
    const detail::shape_record& s = e.shapes[e.structure(e.take(*this))];
    if (s.rank < 0) e.mark_partial();
    dim_handle* const out = all.extend(s.rank < 0 ? 0 : s.rank);
    for (int i = 0; i < s.rank; ++i) out[i] = axis_of(e, s, i);
    return all;
  }

  // `unspecified` for an absent input.
  constexpr element_type element() const {
    return *this ? ref_.owner->shapes[ref_.owner->take(*this)].element : element_type::unspecified;
  }

  constexpr bool is_fully_known() const {
    for (const dim_handle d : dims()) {
      if (!d.value()) return false;
    }
    return rank().has_value();
  }

  // What is known by now, as a value that outlives the context.
  constexpr any_shape snapshot() const {
    detail::engine& e = detail::owner_of(ref_);
    const int shape = e.take(*this);
    any_shape out = any_shape::scalar(element());
    if (e.rank(shape) < 0) return any_shape().with_element(element());
    for (int i = 0; i < e.rank(shape); ++i) {
      const int top = e.root(e.axis(shape, i));
      out.push_back(e.is_known(top) ? std::optional(e.dims[top].value) : std::nullopt, e.symbol(top));
    }
    return out;
  }

  constexpr text to_text() const {
    if (!*this) return "-";
    return ref_.owner->print_shape(ref_.owner->take(*this));
  }

 private:
  friend detail::engine;

  constexpr dim_handle axis_of(detail::engine& e, const detail::shape_record& s, int i) const {
    return e.dim({e.axes[s.first + i], ref_.place < 0 ? -1 : ref_.place * limits::rank + i});
  }

  detail::reference ref_;
};

using shape_list = output_list<shape_handle, 8>;

// Identity, not equality: unifying two handles does not make them the same handle.
template <class Handle>
  requires std::same_as<Handle, dim_handle> || std::same_as<Handle, shape_handle>
constexpr bool same_handle(const Handle& a, const Handle& b) {
  const detail::reference& x = detail::engine::reference_of(a);
  const detail::reference& y = detail::engine::reference_of(b);
  return x.owner == y.owner && x.serial == y.serial && x.index == y.index;
}

// A parameter that takes a handle or an integer.
class dim_or_size {
 public:
  constexpr dim_or_size(dim_handle handle) : handle_(handle) {}
  template <detail::integer I>
  constexpr dim_or_size(I size) : size_(detail::as_size(size)), is_size_(true) {}

  constexpr detail::operand in(detail::engine& e) const {
    return is_size_ ? detail::operand{e.constant(size_), -1} : e.take(handle_);
  }

 private:
  dim_handle handle_;
  std::int64_t size_ = 0;
  bool is_size_ = false;
};

namespace detail {

constexpr dim_handle engine::dim(operand o) {
  dim_handle h;
  h.ref_ = refer(o.dim, o.place);
  return h;
}
constexpr dim_handle engine::dim(int index) { return dim({index, -1}); }

constexpr shape_handle engine::shape(int index, int input) {
  shape_handle h;
  if (index >= 0) h.ref_ = refer(index, input);
  return h;
}

constexpr operand engine::take(dim_handle h) {
  if (owns(h.ref_, dims.size())) return {h.ref_.index, h.ref_.place};
  reject(h.ref_);
  return {unknown(), -1};
}

constexpr int engine::take(shape_handle h) {
  if (owns(h.ref_, shapes.size())) return h.ref_.index;
  reject(h.ref_);
  return unknown_shape(-1);
}
constexpr int engine::take_optional(shape_handle h) { return h ? take(h) : -1; }

template <class A, class B>
concept handle_operands = (std::same_as<A, dim_handle> && (std::same_as<B, dim_handle> || integer<B>)) ||
                          (integer<A> && std::same_as<B, dim_handle>);

template <class A, class B>
constexpr dim_handle operate(size_op op, A a, B b) {
  engine* e = nullptr;
  if constexpr (integer<A>) {
    e = &owner_of(engine::reference_of(b));
  } else {
    e = &owner_of(engine::reference_of(a));
  }
  const operand left = dim_or_size(a).in(*e);
  return e->dim(e->operate(op, left, dim_or_size(b).in(*e)));
}

}  // namespace detail

// The operators of the notation; `/` is exact. As there, a result may be negative until it becomes an axis.
template <class A, class B>
  requires detail::handle_operands<A, B>
constexpr dim_handle operator+(A a, B b) {
  return detail::operate(detail::size_op::add, a, b);
}
template <class A, class B>
  requires detail::handle_operands<A, B>
constexpr dim_handle operator-(A a, B b) {
  return detail::operate(detail::size_op::subtract, a, b);
}
template <class A, class B>
  requires detail::handle_operands<A, B>
constexpr dim_handle operator*(A a, B b) {
  return detail::operate(detail::size_op::multiply, a, b);
}
template <class A, class B>
  requires detail::handle_operands<A, B>
constexpr dim_handle operator/(A a, B b) {
  return detail::operate(detail::size_op::divide, a, b);
}
template <class A, class B>
  requires detail::handle_operands<A, B>
constexpr dim_handle operator%(A a, B b) {
  return detail::operate(detail::size_op::modulo, a, b);
}

}  // namespace conform
