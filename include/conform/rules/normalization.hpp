#pragma once

#include "conform/types/rule.hpp"

#include "conform/rules/dense.hpp"
#include "conform/rules/image.hpp"

// Rules that give back the shape of x, once their parameters suit it. `layer_norm` is in dense.hpp.
namespace CONFORM_NAMESPACE {

struct batch_norm_options {
  bool channels_last = false;

  constexpr void declare(attributes& a) { a("channels_last", channels_last); }
};

struct group_norm_options {
  opt::size num_groups{};
  bool channels_last = false;

  constexpr void declare(attributes& a) {
    a.required("num_groups", num_groups);
    a("channels_last", channels_last);
  }
};

// Not `softmax_options`, which would be ambiguous beside `using namespace conform::layers`.
struct softmax_axis_options {
  std::int64_t axis = -1;

  constexpr void declare(attributes& a) { a("axis", axis); }
};

namespace detail {

// Each input after x has an item for each channel. Gives their number.
constexpr dim_handle normalize_channels(context& c, const batch_norm_options& o) {
  const shape_handle x = c.with_rank_between(c.input(0), 2, limits::rank, "it has a batch and channels");
  const dim_handle channels = c.let("C", x[o.channels_last ? -1 : 1]);
  for (int i = 1; i < c.input_count(); ++i) c.expect(c.input(i), {channels});
  c.set_output(0, x);
  return channels;
}

struct batch_norm : builtin<batch_norm> {
  static constexpr std::string_view signature =
      "batch_norm(x: E?, mean: F?, variance: F?, weight?: G?, bias?: G?) -> y: E?";
  static constexpr void check(context& c, const batch_norm_options& o) { normalize_channels(c, o); }
  static constexpr void infer(context& c, const batch_norm_options& o) { check_with_layout_hint(c, o, check); }
};

struct group_norm : builtin<group_norm> {
  static constexpr std::string_view signature = "group_norm(x: E?, weight?: F?, bias?: F?) -> y: E?";
  static constexpr void check(context& c, const group_norm_options& o) {
    c.require_at_least(c.size(o.num_groups), 1);
    c.require_divisible(normalize_channels(c, {o.channels_last}), c.size(o.num_groups));
  }
  static constexpr void infer(context& c, const group_norm_options& o) { check_with_layout_hint(c, o, check); }
};

struct rms_norm : builtin<rms_norm>, layer_norm {
  static constexpr std::string_view signature = "rms_norm(x: E?, weight?: F?) -> y: E?";
};

struct softmax : builtin<softmax> {
  static constexpr std::string_view signature = "softmax(x: E?) -> y: E?";
  static constexpr void infer(context& c, const softmax_axis_options& o) {
    c.axis_index(c.input(0), o.axis);
    c.set_output(0, c.input(0));
  }
};

}  // namespace detail

namespace ops {

// x [B,C,...], or [B,...,C] with channels_last; every other input is [C].
inline constexpr basic_rule<detail::batch_norm> batch_norm;

// The same, where num_groups divides C.
inline constexpr basic_rule<detail::group_norm> group_norm;

// As layer_norm, with the same options and no bias.
inline constexpr basic_rule<detail::rms_norm> rms_norm;

// x, which must have the axis.
inline constexpr basic_rule<detail::softmax> softmax;

}  // namespace ops
}  // namespace CONFORM_NAMESPACE
