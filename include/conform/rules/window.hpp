#pragma once

#include "conform/types/rule.hpp"

#include "conform/rules/image.hpp"

// Windows that slide over the last n axes of x, which is [B,C,...] or, unbatched, [C,...]; with channels_last,
// C stands after them. A list of options has one item for each of those axes, or a single item for them all.
// Padding may also be "valid", which is 0, or "same", which makes a size S into S/stride, rounded up.
namespace CONFORM_NAMESPACE::detail {

// An option with a size for each spatial axis. Where it is unset, each has the least size allowed.
class per_axis {
 public:
  constexpr per_axis(context& c, const char* name, const opt::sizes& option, int least)
      : name_(name), items_(c.sizes(option)), fallback_(c.make_dim(least)) {
    for (dim_handle& item : items_) {
      const bool same = item.is_named() && read_mode(c, item);
      same_.push_back(same);
      c.require_at_least(c.let(name, item), fallback_);
    }
  }

  constexpr int size() const { return items_.size(); }
  constexpr dim_handle operator[](int axis) const {
    return items_.empty() ? fallback_ : items_[axis < size() ? axis : 0];
  }

  constexpr bool is_same(int axis) const { return !same_.empty() && same_[axis < size() ? axis : 0]; }

  constexpr void require_axes(context& c, int count, const char* source) const {
    if (size() <= 1 || size() == count) return;
    c.fail(error_kind::attribute_value, name_, " has ", size(), " items but ", source, " has ", count,
           count == 1 ? " spatial axis" : " spatial axes");
  }

 private:
  // The word for a mode of padding arrives as the name of a size, and is replaced by 0. Gives whether it is `same`.
  constexpr bool read_mode(context& c, dim_handle& item) const {
    const text word = item.to_text();
    const bool same = word == "same" || word == "SAME" || word == "SAME_UPPER" || word == "SAME_LOWER";
    if (!same && word != "valid" && word != "VALID" && word != "causal") return false;
    const bool is_padding = std::string_view(name_) == "padding";
    if (!is_padding || word == "causal") {
      c.fail(error_kind::attribute_value, name_, " must be sizes but is ", word,
             is_padding ? "; same gives the shapes of causal" : "");
    }
    item = fallback_;
    return same;
  }

  const char* name_;
  dim_list items_;
  small_vector<bool, 8> same_;
  dim_handle fallback_;
};

// How a kernel moves along the spatial axes.
struct sliding_window {
  per_axis stride;
  per_axis padding;
  per_axis dilation;

  constexpr sliding_window(context& c, const opt::sizes& strides, const opt::sizes& paddings,
                           const opt::sizes& dilations)
      : stride(c, "stride", strides, 1), padding(c, "padding", paddings, 0), dilation(c, "dilation", dilations, 1) {}

  constexpr void require_axes(context& c, int count, const char* source) const {
    stride.require_axes(c, count, source);
    padding.require_axes(c, count, source);
    dilation.require_axes(c, count, source);
  }

  // How much of the unpadded input one placing of the kernel needs. May be negative.
  constexpr dim_handle reach(int axis, dim_handle kernel) const {
    const dim_handle span = dilation[axis].is_literal(1) ? kernel : dilation[axis] * (kernel - 1) + 1;
    return padding[axis].is_literal(0) ? span : span - 2 * padding[axis];
  }

  // The number of placings along an axis.
  constexpr dim_handle count(context& c, int axis, dim_handle size, dim_handle needed, dim_handle step) const {
    if (padding.is_same(axis)) return ceil_divide(c, size, step);
    c.require_at_least(size, needed, "the kernel must fit in the padded input");
    return c.floor_divide(size - needed, step) + 1;
  }
};

}  // namespace CONFORM_NAMESPACE::detail
