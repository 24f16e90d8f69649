#pragma once

#include "conform/engine/shape_conditions.hpp"

// A reshape that only splits and merges, and what to say of one that would do more.
namespace CONFORM_NAMESPACE::detail {

class regrouper {
 public:
  using row = grouping::row;

  // `target` has as many elements as `x`, whose rank is known. Gives it with each axis that merges others ordered.
  static constexpr row run(solver& e, shape_operand x, const row& target) {
    row source;
    for (int i = 0; i < e.rank(x.shape); ++i) source.push_back(e.axis(x.shape, i));
    const row left = parts_in(e, source);
    const row right = parts_in(e, target);
    for (const int size : source) {
      if (const int top = e.root(size); e.is_known(top) && e.dims[top].value == 0)
        return target;  // nothing to scramble
    }
    const grouping groups(e, left, right);
    if (groups.verdict == grouping::undecided) e.mark_partial();
    if (groups.verdict == grouping::scrambles && e.starts_failure())
      e.report(explain(e, x, source, target, groups.furthest));
    if (groups.verdict != grouping::fits) return target;

    small_vector<row> made_of;  // for each part of the target
    grouping::cut start{0, 0};
    for (int g = 0; g < groups.cuts.size(); start = groups.cuts[g++]) {
      const row from = slice(left, start.left, groups.cuts[g].left);
      const row to = slice(right, start.right, groups.cuts[g].right);
      const bool merges = to.size() == 1 && from.size() > 1 && g != groups.unproved;
      for (const int part : to) made_of.push_back(either(merges, from, {part}));
    }
    row out = target;
    for (int i = 0, next = 0; i < target.size(); ++i) {
      row parts;
      const int count = e.parts_of(target[i]).size();
      for (int k = 0; k < count && next < made_of.size(); ++k) parts.append(made_of[next++]);
      if (parts.size() > count) out[i] = e.ordered(parts);
    }
    return out;
  }

 private:
  static constexpr int most_axes_to_move = 6;  // so that the search for a hint fits in a constant expression

  static constexpr row parts_in(solver& e, const row& axes) {
    row all;
    for (const int axis : axes) all.append(e.parts_of(axis));
    return all;
  }

  static constexpr row slice(const row& all, int first, int end) {
    row part;
    for (int i = first; i < end; ++i) part.push_back(all[i]);
    return part;
  }

  static constexpr row moved(row axes, int from, int to) {
    const int axis = axes[from];
    axes.erase(from);
    axes.insert(to, axis);
    return axes;
  }

  static constexpr bool fits(solver& e, const row& source, const row& target) {
    const row left = parts_in(e, source);
    const row right = parts_in(e, target);
    return grouping(e, left, right).verdict == grouping::fits;
  }

  static constexpr text sizes_text(solver& e, const row& axes) {
    return shape_text({}, axes.size(), [&](int i) { return e.print_dim(axes[i]); });
  }

  // The `axes` of the `permute` that takes `from` to `to`.
  static constexpr text permutation(row from, const row& to) {
    return shape_text({}, to.size(), [&](int i) {
      const int at = from.find(to[i]);
      return from[at] = -1, at;
    });
  }

  // The axes of `a` in the order of their equals in `b`. Empty unless each has one.
  static constexpr row reordered(solver& e, row a, const row& b) {
    row out;
    for (const int wanted : b) {
      int i = 0;
      while (i < a.size() && !fits(e, {a[i]}, {wanted})) ++i;
      if (i < a.size()) out.push_back(a[i]), a.erase(i);
    }
    return either(a.empty(), out, {});
  }

  // The first order of `axes` that makes it regroup with `other`: with one axis moved, nearest first, or else any.
  static constexpr row repaired(solver& e, const row& axes, const row& other) {
    for (int distance = 1; distance < axes.size() && axes.size() <= most_axes_to_move; ++distance) {
      for (int low = 0; low + distance < axes.size(); ++low) {
        row tried = moved(axes, low, low + distance);
        if (fits(e, tried, other)) return tried;
        tried = moved(axes, low + distance, low);
        if (distance > 1 && fits(e, tried, other)) return tried;
      }
    }
    const row tried = reordered(e, axes, other);
    return either(!tried.empty() && fits(e, tried, other), tried, {});
  }

  static constexpr diagnostic explain(solver& e, shape_operand x, const row& source, const row& target,
                                      grouping::cut stop) {
    diagnostic out = explainer(e).about(x.shape, x.input, error_kind::order, {}, {});
    const text name = text::of("shape ", sizes_text(e, target));
    for (const bool permutes_first : {true, false}) {
      const row& axes = permutes_first ? source : target;
      const row fixed = repaired(e, axes, permutes_first ? target : source);
      if (fixed.empty()) continue;
      int first = 0;
      while (fixed[first] == axes[first]) ++first;
      int second = first + 1;
      while (axes[second] != fixed[first]) ++second;
      out.note =
          text::of("axis ", first, " (", e.print_dim(axes[first]), ") of ", either(permutes_first, out.input, name),
                   " would cross axis ", second, " (", e.print_dim(axes[second]), "), which scrambles the elements");
      out.hint =
          text::of("regroup to ", sizes_text(e, fixed), " and then permute with axes ", permutation(fixed, axes));
      if (permutes_first) out.hint = text::of("permute ", out.input, " with axes ", permutation(axes, fixed), " first");
      return out;
    }
    const row left = parts_in(e, source);
    const row right = parts_in(e, target);
    out.note = text::of(sizes_text(e, slice(left, stop.left, left.size())), " does not become ",
                        sizes_text(e, slice(right, stop.right, right.size())),
                        " by splitting and merging, so the axes of ", name, " would cross those of ", out.input);
    out.hint = "regroup into the smallest parts, permute those, and regroup again";
    return out;
  }
};

}  // namespace CONFORM_NAMESPACE::detail
