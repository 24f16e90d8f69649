#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "conform/inference/dim_operations.hpp"

namespace conform::detail {

// The part of `context` that works on shapes. After a failure each still returns a shape of the rank asked for,
// so a rule needs no error paths.
class shape_operations : public dim_operations {
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  constexpr shape_handle build(const auto* dims, std::int64_t rank, element_type element) {
    if (rank > limits::rank) [[unlikely]]
      return unknown_shape(rank, element);
    const int first = e_.axes.size();
    int* const axes = e_.axes.extend(static_cast<int>(rank));
    for (int i = 0; i < rank; ++i) {
      const operand size = e_.take(dims[i]);
      axes[i] = size.dim;
      e_.require_size(size);
    }
    return made(first, static_cast<int>(rank), element);
  }

  constexpr shape_handle match(shape_handle shape, const auto& dims) {
    if (!shape) return shape;
    const auto rank = static_cast<std::int64_t>(dims.size());
    {
      const undo_on_failure guard(e_);
      const shape_handle ranked = with_rank(shape, rank);
      int axis = 0;
      for (const auto& dim : dims) merge(dim, ranked[axis++]);
      if (!e_.failed) return ranked;
    }
    return unknown_shape(rank);
  }

 public:
  using dim_operations::broadcast;
  using dim_operations::broadcast_to;
  using dim_operations::merge;

  // ---- Making. Each gives a new shape that holds the very handles passed in.

  constexpr shape_handle make_shape(std::initializer_list<dim_or_size> dims,
                                    element_type element = element_type::unspecified) {
    return build(dims.begin(), static_cast<std::int64_t>(dims.size()), element);
  }
  constexpr shape_handle make_shape(const dim_list& dims, element_type element = element_type::unspecified) {
    return build(dims.data(), dims.size(), element);
  }
  constexpr shape_handle make_shape(const any_shape& shape) { return admitted(lower_shape(e_, shape)); }

  // `f32[B,?,3]`, `?`, or `-` for an absent shape.
  constexpr shape_handle parse_shape(std::string_view notation) {
    scanner in(notation, "the shape");
    const int shape = read_shape(e_, in);
    in.expect_end();
    scanned(e_, in);
    return admitted(shape);
  }

  constexpr shape_handle unknown_shape(element_type element = element_type::unspecified) {
    return e_.shape(e_.unknown_shape(-1, element));
  }
  [[gnu::noinline]] constexpr shape_handle unknown_shape(std::int64_t rank,
                                                         element_type element = element_type::unspecified) {
    return e_.shape(e_.unknown_shape(is_possible_rank(rank) ? static_cast<int>(rank) : -1, element));
  }

  // ---- Rank. Each gives `shape` itself unless it learns the rank. Bounds on an unknown rank are remembered.

  constexpr shape_handle with_rank(shape_handle shape, std::int64_t rank) {
    return with_rank_between(shape, rank, rank);
  }
  constexpr shape_handle with_rank_at_least(shape_handle shape, std::int64_t rank) {
    return with_rank_between(shape, rank > 0 ? rank : 0, limits::rank);
  }
  constexpr shape_handle with_rank_at_most(shape_handle shape, std::int64_t rank) {
    return with_rank_between(shape, 0, rank < limits::rank ? rank : limits::rank);
  }

  [[gnu::always_inline]] constexpr shape_handle with_rank_between(shape_handle shape, std::int64_t low,
                                                                  std::int64_t high, const char* reason = nullptr) {
    const int index = e_.take(shape);
    const int rank = e_.rank(index);
    return rank >= low && rank <= high && rank >= 0 ? shape : learn_rank(shape, index, low, high, reason);
  }

  // The index of `axis` counted from the start, among the axes of `shape` and `extra` more.
  // Empty if the rank is unknown, or after failing for an axis out of range.
  constexpr std::optional<int> axis_index(shape_handle shape, std::int64_t axis, int extra = 0) {
    const std::optional<int> rank = shape.rank();
    const int count = rank ? *rank + extra : limits::rank;
    const bool in_range = axis >= -count && axis < count;
    if (in_range && rank) return static_cast<int>(axis < 0 ? axis + count : axis);
    if (!in_range && e_.fails_aloud()) report_axis(shape, axis, extra);
    return std::nullopt;
  }

  // ---- Merging

  // Requires that rank and those sizes. An absent shape passes.
  constexpr shape_handle expect(shape_handle shape, std::initializer_list<dim_or_size> dims) {
    return match(shape, dims);
  }
  constexpr shape_handle expect(shape_handle shape, const dim_list& dims) { return match(shape, dims); }

  // Unifies the two. Gives `expected` if it knew all that `actual` did, else `actual` if that knew all, else a new
  // shape.
  constexpr shape_handle merge(shape_handle expected, shape_handle actual) {
    const undo_on_failure guard(e_);
    const element_type element = common_element({expected, actual});
    const int rank = e_.rank(e_.take(expected));
    const int other_rank = e_.rank(e_.take(actual));
    if (rank < 0 && other_rank < 0) return with_element(link_unknown(expected, actual), element);
    const shape_handle a = with_rank(expected, rank < 0 ? other_rank : rank);
    const shape_handle b = with_rank(actual, rank < 0 ? other_rank : rank);
    bool learns = rank < 0;
    bool teaches = other_rank < 0;
    dim_list dims = a.dims();
    for (int i = 0; i < dims.size(); ++i) {
      learns = learns || (is_unknown(a[i]) && !is_unknown(b[i]));
      teaches = teaches || (is_unknown(b[i]) && !is_unknown(a[i]));
    }
    for (int i = 0; i < dims.size(); ++i) dims[i] = is_unknown(a[i]) && !is_unknown(b[i]) ? b[i] : a[i];
    for (int i = 0; i < dims.size(); ++i) merge(a[i], b[i]);
    if (e_.failed) return expected;
    return learns && teaches ? make_shape(dims, element) : with_element(learns ? actual : expected, element);
  }

  struct prefix_merge {
    shape_handle shape;
    shape_handle prefix;
  };

  // Unifies `prefix` with the leading axes of `shape`. Gives two new shapes, or both untouched if a rank is unknown.
  constexpr prefix_merge merge_prefix(shape_handle shape, shape_handle prefix) {
    const undo_on_failure guard(e_);
    if (const std::optional<int> length = prefix.rank()) with_rank_at_least(shape, *length);
    if (e_.failed || !prefix.rank() || !shape.rank()) return {shape, prefix};
    dim_list all = shape.dims();
    dim_list head = prefix.dims();
    for (int i = 0; i < head.size(); ++i) all[i] = head[i] = merge(all[i], head[i]);
    if (e_.failed) return {shape, prefix};
    return {make_shape(all, shape.element()), make_shape(head, prefix.element())};
  }

  // NumPy's common shape, without an element type.
  constexpr shape_handle broadcast(shape_handle a, shape_handle b) {
    const axis_run left = axes_of(a);
    const axis_run right = axes_of(b);
    if (left.rank < 0 || right.rank < 0) return unknown_shape();
    if (left.rank == 0) return made(right.first, right.rank, {});
    if (right.rank == 0) return made(left.first, left.rank, {});
    const int rank = left.rank < right.rank ? right.rank : left.rank;
    const int first = e_.axes.size();
    int* const axes = e_.axes.extend(rank);
    for (int i = 0, l = left.rank - rank, r = right.rank - rank; i < rank; ++i, ++l, ++r) {
      if (l < 0 || r < 0) {
        axes[i] = l < 0 ? at(right, r).dim : at(left, l).dim;
      } else {
        axes[i] = e_.broadcast(at(left, l), at(right, r)).dim;
      }
    }
    return made(first, rank, {});
  }

  // `shape` must stretch to `target` and never enlarge it. Gives `target`.
  constexpr shape_handle broadcast_to(shape_handle shape, shape_handle target, const char* reason = nullptr) {
    const dim_list dims = target.dims();
    if (!target.rank()) return target;
    const dim_list own = with_rank_between(shape, 0, dims.size(), reason).dims();
    for (int i = own.size(); i > 0; --i) broadcast_to(own[own.size() - i], dims[dims.size() - i], reason);
    return target;
  }

  // ---- Slicing and editing. Each keeps the dimension handles and the element type.

  // Bounds count from the end if negative and are clamped above; one below -rank, or a range that runs against
  // the stride, fails. Gives `shape` itself for the whole range from 0.
  [[gnu::always_inline]] constexpr shape_handle subshape(shape_handle shape, std::int64_t start,
                                                         std::optional<std::int64_t> end = std::nullopt,
                                                         std::int64_t stride = 1) {
    const axis_run all = axes_of(shape);
    const int rank = all.rank < 0 ? limits::rank : all.rank;
    if (start == 0 && stride == 1 && (!end || *end >= rank)) return shape;
    if (start == 0 && stride == 1 && all.rank >= 0 && *end >= -rank) {
      return made(all.first, static_cast<int>(*end < 0 ? *end + rank : *end), all.element);
    }
    return any_subshape(shape, all, start, end, stride);
  }

  // Has the element type of `a`.
  constexpr shape_handle concatenate(shape_handle a, shape_handle b) {
    const axis_run head = axes_of(a);
    const axis_run tail = axes_of(b);
    const int rank = head.rank < 0 || tail.rank < 0 ? -1 : head.rank + tail.rank;
    if (rank < 0 || !is_possible_rank(rank)) return unknown_shape(head.element);
    const int first = e_.axes.size();
    int* const axes = e_.axes.extend(rank);
    for (int i = 0; i < rank; ++i) axes[i] = e_.axes[i < head.rank ? head.first + i : tail.first + i - head.rank];
    return made(first, rank, head.element);
  }

  constexpr shape_handle replace_dim(shape_handle shape, std::int64_t axis, dim_or_size dim) {
    const std::optional<int> index = axis_index(shape, axis);
    if (!index) return unknown_shape(shape.element());
    dim_list dims = shape.dims();
    dims[*index] = make_dim(dim);
    return make_shape(dims, shape.element());
  }

  constexpr dim_handle element_count(shape_handle shape) {
    if (!shape.rank()) return unknown_dim();
    return product(shape.dims());
  }

  // ---- Element types

  // Gives `shape` itself if it has that type, else a new handle to the same axes.
  constexpr shape_handle with_element(shape_handle shape, element_type element) {
    const int index = e_.take(shape);
    return e_.shape(with_element_at(index, element), input_of(shape));
  }

  // The type that all agree on. Absent shapes, and those without a type, agree with any.
  constexpr element_type common_element(std::initializer_list<shape_handle> shapes) {
    shape_handle first;
    for (const shape_handle shape : shapes) {
      if (shape.element() == element_type::unspecified) continue;
      if (!first) first = shape;
      if (shape.element() == first.element()) continue;
      wrong_element(shape, element_name(first.element()), first);
    }
    return first.element();
  }

  constexpr void require_element(shape_handle shape, element_type element) {
    if (shape.element() == element || shape.element() == element_type::unspecified ||
        element == element_type::unspecified)
      return;
    wrong_element(shape, element_name(element));
  }

  constexpr void require_integer_element(shape_handle shape) {
    if (is_integer_element(shape.element()) || shape.element() == element_type::unspecified) return;
    wrong_element(shape, "an integer type");
  }

 protected:
  constexpr shape_handle relax_axes(shape_handle a, shape_handle b) {
    const element_type element = common_element({a, b});
    if (e_.structure(e_.take(a)) == e_.structure(e_.take(b))) return a;
    if (!a.rank() || a.rank() != b.rank()) return unknown_shape(element);
    dim_list dims = a.dims();
    bool kept = true;
    for (int i = 0; i < dims.size(); ++i) {
      const int x = e_.root(e_.take(dims[i]).dim);
      const int y = e_.root(e_.take(b[i]).dim);
      if (e_.form_of(x) == e_.form_of(y)) continue;
      if (!e_.is_known(x) || !e_.is_known(y)) e_.mark_partial();
      dims[i] = unknown_dim();
      kept = false;
    }
    return kept ? a : make_shape(dims, element);
  }

  static constexpr int input_of(shape_handle shape) { return engine::reference_of(shape).place; }

  // A new record for the same axes. It repeats a known rank, so that readers need not follow its link.
  constexpr int view_of(int shape) {
    shape_record view = e_.shapes[shape];
    view.link = e_.structure(shape);
    view.unchecked = false;
    return e_.shapes.push_back(view);
  }

  constexpr int with_element_at(int shape, element_type element) {
    if (e_.shapes[shape].element == element) return shape;
    const int view = view_of(shape);
    e_.shapes[view].element = element;
    return view;
  }

 private:
  constexpr shape_handle made(int first, int rank, element_type element) {
    return e_.shape(e_.add_shape(first, rank, element));
  }

  [[gnu::noinline]] constexpr shape_handle learn_rank(shape_handle shape, int index, std::int64_t low,
                                                      std::int64_t high, const char* reason) {
    const int top = e_.structure(index);
    const shape_record s = e_.shapes[top];
    if (!is_possible_rank(low) || !is_possible_rank(high)) return unknown_shape();
    const int least = s.min_rank > low ? s.min_rank : static_cast<int>(low);
    const int most = s.max_rank < high ? s.max_rank : static_cast<int>(high);
    if (s.rank >= 0 || least > most) {
      if (e_.fails_aloud()) {
        const text actual = either(s.rank >= 0, rank_text(s.rank, s.rank), rank_text(s.min_rank, s.max_rank));
        diagnostic out = explainer(e_).about(index, input_of(shape), error_kind::rank, rank_text(low, high), actual);
        out.note = reason != nullptr ? reason : "";
        e_.report(out);
      }
      return low == high ? unknown_shape(low) : unknown_shape();
    }
    e_.shapes.edit(top).min_rank = least;
    e_.shapes.edit(top).max_rank = most;
    if (least < most) return shape;
    const int ranked = copy_of(index, e_.unknown_shape(least));
    e_.shapes.edit(top).link = ranked;
    return low == high ? e_.shape(ranked, input_of(shape)) : shape;
  }

  [[gnu::cold, gnu::noinline]] constexpr void report_axis(shape_handle shape, std::int64_t axis, int extra) {
    if (!shape.rank()) return e_.report(axis_error("a shape of the highest rank", axis, limits::rank));
    e_.report(explainer(e_).axis_out_of_range(e_.take(shape), input_of(shape), axis, extra));
  }

  // Where the axes of a shape stand in the table of axes. Shapes never change, so others may share them.
  struct axis_run {
    int first;
    int rank;  // -1 if unknown
    int input;
    element_type element;
  };

  [[gnu::always_inline]] constexpr axis_run axes_of(shape_handle shape) {
    const int index = e_.take(shape);
    const shape_record& s = e_.layout(index);
    if (s.rank < 0) e_.mark_partial();
    return {s.first, s.rank, input_of(shape), e_.shapes[index].element};
  }
  constexpr operand at(const axis_run& run, int i) const {
    return {e_.axes[run.first + i], run.input * limits::rank + i};
  }

  [[gnu::noinline]] constexpr shape_handle any_subshape(shape_handle shape, axis_run all, std::int64_t start,
                                                        std::optional<std::int64_t> end, std::int64_t stride) {
    const int rank = all.rank < 0 ? limits::rank : all.rank;
    if (stride == 0) e_.fail(error_kind::axis, {"the stride of a subshape must not be 0"});
    if (all.rank < 0 || stride == 0) return unknown_shape(all.element);
    const auto clamp = [&](std::int64_t bound, int top) {
      if (bound < -rank) axis_index(shape, bound);
      if (bound >= 0) return bound < top ? bound : top;
      return bound < -rank ? 0 : bound + rank;
    };
    const std::int64_t first = clamp(start, stride > 0 ? rank : rank - 1);
    const std::int64_t open_end = stride > 0 ? rank : -1;
    const std::int64_t last = end ? clamp(*end, rank) : open_end;
    if (stride > 0 ? first > last : first < last) {
      e_.fail(error_kind::axis,
              {"a subshape from axis ", first, " to axis ", last, " runs against its stride ", stride});
    }
    const int start_of_copy = e_.axes.size();
    for (std::int64_t i = first; stride > 0 ? i < last : i > last; i += stride) {
      e_.axes.push_back(at(all, static_cast<int>(i)).dim);
      if (stride > rank || stride < -rank) break;
    }
    return made(start_of_copy, e_.axes.size() - start_of_copy, all.element);
  }

  constexpr int copy_of(int from, int to) {
    e_.shapes[to].element = e_.shapes[from].element;
    e_.shapes[to].attachment = e_.shapes[from].attachment;
    return to;
  }

  constexpr shape_handle admitted(int shape) {
    admit(e_, shape, -1);
    return e_.shape(shape);
  }

  constexpr bool is_unknown(dim_handle dim) { return e_.has_unknown(e_.root(e_.take(dim).dim)); }

  constexpr bool is_possible_rank(std::int64_t rank) {
    if (rank < 0) e_.fail(error_kind::rank, {"a rank must be at least 0 but is ", rank});
    if (rank > limits::rank)
      e_.fail(error_kind::limit, {"a shape may have at most ", limits::rank, " axes but has ", rank});
    return rank >= 0 && rank <= limits::rank;
  }

  static constexpr text rank_text(std::int64_t low, std::int64_t high) {
    if (low == high) return text::of("rank ", low);
    if (high == limits::rank) return text::of("at least rank ", low);
    if (low == 0) return text::of("at most rank ", high);
    return text::of("rank ", low, high == low + 1 ? " or " : " to ", high);
  }

  [[gnu::cold, gnu::noinline]] constexpr void wrong_element(shape_handle shape, std::string_view expected,
                                                            shape_handle peer = {}) {
    const int index = e_.take(shape);
    const int other = e_.take_optional(peer);
    if (!e_.fails_aloud()) return;
    explainer x(e_);
    diagnostic out = x.about(index, input_of(shape), error_kind::element_type, expected, element_name(shape.element()));
    if (peer) out.note = text::of("it must agree with ", x.shape_name(other, input_of(peer)));
    e_.report(out);
  }

  constexpr shape_handle link_unknown(shape_handle a, shape_handle b) {
    const shape_record other = e_.shapes[e_.structure(e_.take(b))];
    with_rank_between(a, other.min_rank, other.max_rank);
    if (!e_.failed) e_.shapes.edit(e_.structure(e_.take(b))).link = e_.structure(e_.take(a));
    return a;
  }
};

}  // namespace conform::detail
