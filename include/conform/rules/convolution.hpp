#pragma once

#include "conform/types/rule.hpp"

#include "conform/types/dim_arithmetic.hpp"

// Windows that slide over the last n axes of x, which is [B,C,...] or, unbatched, [C,...].
// A list of options has one item for each of those axes, or a single item for them all.
namespace conform {

// A typed call may instead pass `groups` after the three inputs.
struct conv_options {
  opt::sizes stride{};    // 1 if unset
  opt::sizes padding{};   // at each end; 0 if unset
  opt::sizes dilation{};  // 1 if unset
  opt::size groups = 1;

  constexpr void declare(attributes& a) {
    a("groups", groups);
    a("stride", stride);
    a("padding", padding);
    a("dilation", dilation);
  }
};

struct conv_transpose_options {
  opt::sizes stride{};
  opt::sizes padding{};
  opt::sizes output_padding{};  // at one end; 0 if unset
  opt::sizes dilation{};
  opt::size groups = 1;

  constexpr void declare(attributes& a) {
    a("groups", groups);
    a("stride", stride);
    a("padding", padding);
    a("output_padding", output_padding);
    a("dilation", dilation);
  }
};

struct max_pool_options {
  opt::sizes kernel_size{};  // its length is n
  opt::sizes stride{};       // kernel_size if unset
  opt::sizes padding{};
  opt::sizes dilation{};
  bool ceil_mode = false;

  constexpr void declare(attributes& a) {
    a.required("kernel_size", kernel_size);
    a("stride", stride);
    a("padding", padding);
    a("dilation", dilation);
    a("ceil_mode", ceil_mode);
  }
};

struct avg_pool_options {
  opt::sizes kernel_size{};
  opt::sizes stride{};
  opt::sizes padding{};
  bool ceil_mode = false;

  constexpr void declare(attributes& a) {
    a.required("kernel_size", kernel_size);
    a("stride", stride);
    a("padding", padding);
    a("ceil_mode", ceil_mode);
  }
};

// A typed call may instead pass a shape after the input.
struct adaptive_pool_options {
  opt::sizes output_size{};  // its length is n

  constexpr void declare(attributes& a) { a.required("output_size", output_size); }
};

namespace detail {

// An option with a size for each spatial axis. Where it is unset, each has the least size allowed.
class per_axis {
 public:
  constexpr per_axis(context& c, const char* name, const opt::sizes& option, int least)
      : name_(name), items_(c.sizes(option)), fallback_(c.make_dim(least)) {
    for (const dim_handle item : items_) {
      if (item.is_named()) refuse_mode(c, item.to_text());
      c.require_at_least(c.let(name, item), fallback_);
    }
  }

  constexpr int size() const { return items_.size(); }
  constexpr dim_handle operator[](int axis) const {
    return items_.empty() ? fallback_ : items_[axis < size() ? axis : 0];
  }

  constexpr void require_axes(context& c, int count, const char* source) const {
    if (size() <= 1 || size() == count) return;
    c.fail(error_kind::attribute_value, name_, " has ", size(), " items but ", source, " has ", count,
           count == 1 ? " spatial axis" : " spatial axes");
  }

 private:
  // Other libraries take these words, which here would pass for the names of sizes.
  constexpr void refuse_mode(context& c, const text& word) const {
    for (const char* const mode : {"same", "valid", "causal", "SAME", "VALID"}) {
      if (word != mode) continue;
      c.fail(error_kind::attribute_value, name_, " must be sizes but is ", word,
             "; valid is 0, and same is (K-1)/2 for an odd kernel of K");
    }
  }

  const char* name_;
  dim_list items_;
  dim_handle fallback_;
};

// Leaves out a factor of 1, so that C=3 keeps its name and diagnostics quote no more than was given.
constexpr dim_handle scaled(dim_handle size, dim_handle factor) { return factor.is_literal(1) ? size : size * factor; }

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
  static constexpr dim_handle count(context& c, dim_handle size, dim_handle needed, dim_handle step) {
    c.require_at_least(size, needed, "the kernel must fit in the padded input");
    return c.floor_divide(size - needed, step) + 1;
  }
};

// The batch of x, if it has one, then `tail`.
constexpr shape_handle batched_like(context& c, shape_handle x, const dim_list& tail) {
  if (c.failed()) return c.unknown_shape();
  return c.concatenate(c.subshape(x, 0, -tail.size()), c.make_shape(tail));
}

// What a convolution and its transpose share. Either way, axis 0 of the weight is split into groups.
struct convolution_inputs {
  shape_handle x;
  shape_handle weight;
  dim_handle groups;
  int axes = 0;  // spatial ones; 0 if that cannot be told

  constexpr convolution_inputs(context& c, const opt::size& group_count, const sliding_window& window)
      : x(c.with_rank_at_least(c.input(0), 2)),
        weight(c.with_rank_at_least(c.input(1), 3)),
        groups(c.size(group_count, 1)) {
    c.require_at_least(groups, 1);
    if (c.input(2)) c.with_rank(c.input(2), 1);
    for (const int length : {window.stride.size(), window.padding.size(), window.dilation.size()}) {
      if (length > 1 && !weight.rank()) weight = c.with_rank(weight, length + 2);
    }
    if (c.failed() || !weight.rank()) return;
    axes = weight.dims().size() - 2;
    window.require_axes(c, axes, "weight");
    x = c.with_rank_between(x, axes + 1, axes + 2, "it has the rank of weight, or one less without a batch");
    for (const dim_handle size : weight.dims()) c.require_at_least(size, 1);
    c.require_divisible(weight[0], groups);
  }

  constexpr shape_handle unknown_output(context& c) const {
    return x.rank() ? c.unknown_shape(x.dims().size()) : c.unknown_shape();
  }
};

struct conv : builtin<conv> {
  static constexpr std::string_view signature = "conv(x: E?, weight: E?, bias?: E?) -> y: E?";

  static constexpr void infer(context& c, const conv_options& o) {
    const sliding_window window(c, o.stride, o.padding, o.dilation);
    const convolution_inputs in(c, o.groups, window);
    if (in.axes == 0) return c.set_output(0, in.unknown_output(c));
    c.merge(scaled(in.weight[1], in.groups), in.x[-in.axes - 1], "it holds the input channels");
    c.expect(c.input(2), {in.weight[0]});
    dim_list y{in.weight[0]};
    for (int i = 0; i < in.axes; ++i) {
      y.push_back(sliding_window::count(c, in.x[i - in.axes], window.reach(i, in.weight[2 + i]), window.stride[i]));
    }
    c.set_output(0, batched_like(c, in.x, y));
  }
};

struct conv_transpose : builtin<conv_transpose> {
  static constexpr std::string_view signature = "conv_transpose(x: E?, weight: E?, bias?: E?) -> y: E?";

  static constexpr void infer(context& c, const conv_transpose_options& o) {
    const sliding_window window(c, o.stride, o.padding, o.dilation);
    const per_axis extra(c, "output_padding", o.output_padding, 0);
    const convolution_inputs in(c, o.groups, window);
    if (in.axes == 0) return c.set_output(0, in.unknown_output(c));
    extra.require_axes(c, in.axes, "weight");
    c.merge(in.weight[0], in.x[-in.axes - 1], "it holds the input channels");
    dim_list y{scaled(in.weight[1], in.groups)};
    c.expect(c.input(2), y);
    for (int i = 0; i < in.axes; ++i) {
      const dim_handle size = in.x[i - in.axes];
      c.require_at_most(extra[i], c.max(window.stride[i], window.dilation[i]) - 1,
                        "it must be smaller than the stride or the dilation");
      c.require_at_least(size, 1);
      y.push_back((size - 1) * window.stride[i] + window.reach(i, in.weight[2 + i]) + extra[i]);
      c.require_at_least(y.back(), 1, "the padding must leave some output");
    }
    c.set_output(0, batched_like(c, in.x, y));
  }
};

// The input of a pool over as many axes as the option `name` has items. None of those may be empty.
constexpr shape_handle pooled_input(context& c, int axes, const char* name) {
  if (axes == 0) c.fail(error_kind::attribute_value, name, " must have at least 1 item");
  const shape_handle x = c.with_rank_between(c.input(0), axes + 1, axes + 2,
                                             "it has an optional batch, the channels, then the pooled axes");
  for (int i = axes; i > 0 && !c.failed(); --i) c.require_at_least(x[-i], 1);
  return x;
}

constexpr void pool(context& c, const per_axis& kernel, const sliding_window& window, bool ceil_mode) {
  const int axes = kernel.size();
  const shape_handle x = pooled_input(c, axes, "kernel_size");
  window.require_axes(c, axes, "kernel_size");
  dim_list y{x[-axes - 1]};
  c.require_at_least(y[0], 1);
  for (int i = 0; i < axes && !c.failed(); ++i) {
    const dim_handle step = window.stride.size() > 0 ? window.stride[i] : kernel[i];
    c.require_at_most(window.padding[i], c.floor_divide(kernel[i], 2));
    dim_handle needed = window.reach(i, kernel[i]);
    // Rounding up lets the last window overhang, as long as it starts before the trailing padding.
    if (ceil_mode) needed = c.max(needed - step, 0 - window.padding[i]) + 1;
    y.push_back(sliding_window::count(c, x[i - axes], needed, step));
  }
  c.set_output(0, batched_like(c, x, y));
}

struct max_pool : builtin<max_pool> {
  static constexpr std::string_view signature = "max_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const max_pool_options& o) {
    const per_axis kernel(c, "kernel_size", o.kernel_size, 1);
    pool(c, kernel, sliding_window(c, o.stride, o.padding, o.dilation), o.ceil_mode);
  }
};

struct avg_pool : builtin<avg_pool> {
  static constexpr std::string_view signature = "avg_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const avg_pool_options& o) {
    const per_axis kernel(c, "kernel_size", o.kernel_size, 1);
    pool(c, kernel, sliding_window(c, o.stride, o.padding, {}), o.ceil_mode);
  }
};

struct adaptive_pool : builtin<adaptive_pool> {
  static constexpr std::string_view signature = "adaptive_pool(x: E?) -> y: E?";
  static constexpr void infer(context& c, const adaptive_pool_options& o) {
    const per_axis sizes(c, "output_size", o.output_size, 0);
    const shape_handle x = pooled_input(c, sizes.size(), "output_size");
    c.set_output(0, batched_like(c, x, c.sizes(o.output_size)));
  }
};

}  // namespace detail

namespace ops {

// x [B,C,...], weight [O,C/groups,K...], bias [O] -> [B,O,...], in which a size S has become
// (S + 2*padding - dilation*(K-1) - 1) // stride + 1. The weight gives n, and none of its axes may be empty.
inline constexpr basic_rule<detail::conv> conv;

// x [B,C,...], weight [C,O/groups,K...], bias [O] -> [B,O,...], in which a size S has become
// (S-1)*stride - 2*padding + dilation*(K-1) + output_padding + 1, which must be at least 1.
inline constexpr basic_rule<detail::conv_transpose> conv_transpose;

// [B,C,...] -> [B,C,...], with sizes as for conv, or rounded up with ceil_mode. Padding is at most half the kernel,
// and only the batch may be empty.
inline constexpr basic_rule<detail::max_pool> max_pool;
inline constexpr basic_rule<detail::avg_pool> avg_pool;

// [B,C,...] -> [B,C,output_size...]
inline constexpr basic_rule<detail::adaptive_pool> adaptive_pool;

}  // namespace ops
}  // namespace conform
