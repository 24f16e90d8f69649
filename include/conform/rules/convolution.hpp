#pragma once

#include "conform/types/rule.hpp"

#include "conform/rules/image.hpp"

// Windows that slide over the last n axes of x, which is [B,C,...] or, unbatched, [C,...]; with channels_last,
// C stands after them. A list of options has one item for each of those axes, or a single item for them all.
// Padding may also be "valid", which is 0, or "same", which makes a size S into S/stride, rounded up.
namespace conform {

// A typed call may instead pass `groups` after the three inputs.
struct conv_options {
  opt::sizes stride{};    // 1 if unset
  opt::sizes padding{};   // at each end; 0 if unset
  opt::sizes dilation{};  // 1 if unset
  opt::size groups = 1;
  bool channels_last = false;
  conv_weight_layout weight_layout = conv_weight_layout::oihw;

  constexpr void declare(attributes& a) {
    a("groups", groups);
    a("stride", stride);
    a("padding", padding);
    a("dilation", dilation);
    a("channels_last", channels_last);
    a.choice("weight_layout", weight_layout, {"oihw", "hwio", "ohwi", "iohw", "hwoi"});
  }
};

struct conv_transpose_options {
  opt::sizes stride{};
  opt::sizes padding{};
  opt::sizes output_padding{};  // at one end; 0 if unset
  opt::sizes dilation{};
  opt::size groups = 1;
  bool channels_last = false;
  conv_weight_layout weight_layout = conv_weight_layout::iohw;

  constexpr void declare(attributes& a) {
    a("groups", groups);
    a("stride", stride);
    a("padding", padding);
    a("output_padding", output_padding);
    a("dilation", dilation);
    a("channels_last", channels_last);
    a.choice("weight_layout", weight_layout, {"oihw", "hwio", "ohwi", "iohw", "hwoi"});
  }
};

struct max_pool_options {
  opt::sizes kernel_size{};  // its length is n
  opt::sizes stride{};       // kernel_size if unset
  opt::sizes padding{};
  opt::sizes dilation{};
  bool ceil_mode = false;
  bool channels_last = false;

  constexpr void declare(attributes& a) {
    a.required("kernel_size", kernel_size);
    a("stride", stride);
    a("padding", padding);
    a("dilation", dilation);
    a("ceil_mode", ceil_mode);
    a("channels_last", channels_last);
  }
};

struct avg_pool_options {
  opt::sizes kernel_size{};
  opt::sizes stride{};
  opt::sizes padding{};
  bool ceil_mode = false;
  bool channels_last = false;

  constexpr void declare(attributes& a) {
    a.required("kernel_size", kernel_size);
    a("stride", stride);
    a("padding", padding);
    a("ceil_mode", ceil_mode);
    a("channels_last", channels_last);
  }
};

// A typed call may instead pass a shape after the input.
struct adaptive_pool_options {
  opt::sizes output_size{};  // its length is n
  bool channels_last = false;

  constexpr void declare(attributes& a) {
    a.required("output_size", output_size);
    a("channels_last", channels_last);
  }
};

namespace detail {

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

// Where a weight has its channels, among `axes` axes of kernel.
struct weight_axes {
  int all_groups;     // the axis that holds the channels of every group
  int one_group;      // the one that holds those of one, counted without the other
  bool whole_inputs;  // the former are the input channels

  constexpr weight_axes(conv_weight_layout layout, int axes)
      : all_groups(layout == conv_weight_layout::hwio || layout == conv_weight_layout::hwoi ? axes + 1 : 0),
        one_group(layout == conv_weight_layout::oihw || layout == conv_weight_layout::iohw ? 0 : axes),
        whole_inputs(layout >= conv_weight_layout::iohw) {}
};

// What a convolution and its transpose share.
struct convolution_inputs {
  image x;  // with no spatial axes if their number cannot be told
  dim_handle output_channels;
  dim_list kernel;

  constexpr convolution_inputs(context& c, const opt::size& group_count, const sliding_window& window,
                               bool channels_last, conv_weight_layout layout)
      : x{c.with_rank_at_least(c.input(0), 2), 0, channels_last} {
    shape_handle weight = c.with_rank_at_least(c.input(1), 3);
    const dim_handle groups = c.size(group_count, 1);
    c.require_at_least(groups, 1);
    if (c.input(2)) c.with_rank(c.input(2), 1);
    for (const int length : {window.stride.size(), window.padding.size(), window.dilation.size()}) {
      if (length > 1 && !weight.rank()) weight = c.with_rank(weight, length + 2);
    }
    if (c.failed() || !weight.rank()) {
      c.set_output(0, x.shape.rank() ? c.unknown_shape(x.shape.dims().size()) : c.unknown_shape());
      return;
    }
    kernel = weight.dims();
    x.axes = kernel.size() - 2;
    window.require_axes(c, x.axes, "weight");
    x.shape =
        c.with_rank_between(x.shape, x.axes + 1, x.axes + 2, "it has the rank of weight, or one less without a batch");
    for (const dim_handle size : kernel) c.require_at_least(size, 1);

    const weight_axes at(layout, x.axes);
    const dim_handle all = take(at.all_groups);
    c.require_divisible(all, groups);
    const dim_handle each = scaled(take(at.one_group), groups);
    output_channels = at.whole_inputs ? each : all;
    c.merge(at.whole_inputs ? all : each, x.channels(), "it holds the input channels");
    c.expect(c.input(2), {output_channels});
  }

  constexpr dim_handle take(int axis) {
    const dim_handle size = kernel[axis];
    kernel.erase(axis);
    return size;
  }
};

struct conv : builtin<conv> {
  static constexpr std::string_view signature = "conv(x: E?, weight: E?, bias?: E?) -> y: E?";
  static constexpr void infer(context& c, const conv_options& o) { check_with_layout_hint(c, o, check); }

  static constexpr void check(context& c, const conv_options& o) {
    const sliding_window window(c, o.stride, o.padding, o.dilation);
    const convolution_inputs in(c, o.groups, window, o.channels_last, o.weight_layout);
    if (in.x.axes == 0) return;
    dim_list y;
    for (int i = 0; i < in.x.axes; ++i) {
      y.push_back(window.count(c, i, in.x[i], window.reach(i, in.kernel[i]), window.stride[i]));
    }
    c.set_output(0, in.x.with(c, in.output_channels, y));
  }
};

struct conv_transpose : builtin<conv_transpose> {
  static constexpr std::string_view signature = "conv_transpose(x: E?, weight: E?, bias?: E?) -> y: E?";
  static constexpr void infer(context& c, const conv_transpose_options& o) { check_with_layout_hint(c, o, check); }

  static constexpr void check(context& c, const conv_transpose_options& o) {
    const sliding_window window(c, o.stride, o.padding, o.dilation);
    const per_axis extra(c, "output_padding", o.output_padding, 0);
    const convolution_inputs in(c, o.groups, window, o.channels_last, o.weight_layout);
    if (in.x.axes == 0) return;
    extra.require_axes(c, in.x.axes, "weight");
    dim_list y;
    for (int i = 0; i < in.x.axes; ++i) {
      const dim_handle size = in.x[i];
      c.require_at_most(extra[i], c.max(window.stride[i], window.dilation[i]) - 1,
                        "it must be smaller than the stride or the dilation");
      c.require_at_least(size, 1);
      if (window.padding.is_same(i)) {
        c.require_at_most(extra[i], 0, "padding=same leaves no room for it");
        y.push_back(scaled(size, window.stride[i]));
      } else {
        y.push_back((size - 1) * window.stride[i] + window.reach(i, in.kernel[i]) + extra[i]);
      }
      c.require_at_least(y.back(), 1, "the padding must leave some output");
    }
    c.set_output(0, in.x.with(c, in.output_channels, y));
  }
};

// The input of a pool over as many axes as the option `name` has items. None of those may be empty.
constexpr image pooled_input(context& c, int axes, const char* name, bool channels_last) {
  if (axes == 0) c.fail(error_kind::attribute_value, name, " must have at least 1 item");
  const char* const reason = channels_last ? "it has an optional batch, the pooled axes, then the channels"
                                           : "it has an optional batch, the channels, then the pooled axes";
  const image x{c.with_rank_between(c.input(0), axes + 1, axes + 2, reason), axes, channels_last};
  for (int i = 0; i < axes && !c.failed(); ++i) c.require_at_least(x[i], 1);
  return x;
}

constexpr void pool(context& c, const max_pool_options& o) {
  const per_axis kernel(c, "kernel_size", o.kernel_size, 1);
  const sliding_window window(c, o.stride, o.padding, o.dilation);
  const image x = pooled_input(c, kernel.size(), "kernel_size", o.channels_last);
  window.require_axes(c, x.axes, "kernel_size");
  c.require_at_least(x.channels(), 1);
  dim_list y;
  for (int i = 0; i < x.axes && !c.failed(); ++i) {
    const dim_handle step = window.stride.size() > 0 ? window.stride[i] : kernel[i];
    c.require_at_most(window.padding[i], c.floor_divide(kernel[i], 2));
    dim_handle needed = window.reach(i, kernel[i]);
    // Rounding up lets the last window overhang, as long as it starts before the trailing padding.
    if (o.ceil_mode) needed = c.max(needed - step, 0 - window.padding[i]) + 1;
    y.push_back(window.count(c, i, x[i], needed, step));
  }
  c.set_output(0, x.with(c, x.channels(), y));
}

struct max_pool : builtin<max_pool> {
  static constexpr std::string_view signature = "max_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const max_pool_options& o) { check_with_layout_hint(c, o, pool); }
};

struct avg_pool : builtin<avg_pool> {
  static constexpr std::string_view signature = "avg_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const avg_pool_options& o) {
    max_pool::infer(c, {o.kernel_size, o.stride, o.padding, {}, o.ceil_mode, o.channels_last});
  }
};

struct adaptive_pool : builtin<adaptive_pool> {
  static constexpr std::string_view signature = "adaptive_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const adaptive_pool_options& o) {
    const per_axis sizes(c, "output_size", o.output_size, 0);
    const image x = pooled_input(c, sizes.size(), "output_size", o.channels_last);
    c.set_output(0, x.with(c, x.channels(), c.sizes(o.output_size)));
  }
};

}  // namespace detail

namespace ops {

// x [B,C,...], weight [O,C/groups,K...], bias [O] -> [B,O,...], in which a size S has become
// (S + 2*padding - dilation*(K-1) - 1) // stride + 1. The weight gives n, and none of its axes may be empty.
inline constexpr basic_rule<detail::conv> conv;

// x [B,C,...], weight [C,O/groups,K...], bias [O] -> [B,O,...], in which a size S has become
// (S-1)*stride - 2*padding + dilation*(K-1) + output_padding + 1, which must be at least 1.
// With padding=same it has become S*stride.
inline constexpr basic_rule<detail::conv_transpose> conv_transpose;

// [B,C,...] -> [B,C,...], with sizes as for conv, or rounded up with ceil_mode. Padding is at most half the kernel,
// and only the batch may be empty.
inline constexpr basic_rule<detail::max_pool> max_pool;
inline constexpr basic_rule<detail::avg_pool> avg_pool;

// [B,C,...] -> [B,C,output_size...]
inline constexpr basic_rule<detail::adaptive_pool> adaptive_pool;

}  // namespace ops
}  // namespace conform
