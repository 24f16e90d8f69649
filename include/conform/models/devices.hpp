#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>

#include "conform/layers/pseudo_call.hpp"

// Feeding one batch to several devices.
namespace CONFORM_NAMESPACE {
namespace detail {

struct split_rows {
  static constexpr std::string_view signature =
      "split_batch(first_leaf: [rows,...], leaf: [rows,...rest], devices: [count])";
  static constexpr void infer(context& c) {
    c.require_at_least(c.variable("rows"), c.variable("count"), "each device needs a row");
  }
};

}  // namespace detail

namespace models {

// A batch, nested or not -> a list with one like it for each device. Every tensor is cut along axis 0, on which they
// must agree, and the first `B % devices` parts have one row more than the rest.
class split_batch : public layers::layer {
 public:
  constexpr explicit split_batch(std::int64_t devices, layers::site where = layers::site::current())
      : layer("split_batch", {1, 1}, where, ""), devices_(devices) {}

  constexpr layers::data_stack forward(layers::trace& t, const layers::data_stack& in) const {
    context& c = t.context();
    if (!t.allows_copies("devices", devices_)) return {};
    const shape_handle devices = c.make_shape({devices_});
    shape_handle first;
    t.transform(in[0], [&](shape_handle leaf, const text& path) {
      if (!first) first = leaf;
      c.call(basic_rule<detail::split_rows>(), {first, leaf, devices}, {}, path);
      return leaf;
    });
    if (!first) c.fail(error_kind::structure, "the batch holds no tensor");
    layers::data_stack parts;
    for (std::int64_t i = 0; i < devices_ && !c.failed(); ++i) {
      const dim_handle rows = c.floor_divide(first[0] - (i + 1), devices_) + 1;
      parts.push_back(t.transform(in[0], [&](shape_handle leaf, const text&) { return c.replace_dim(leaf, 0, rows); }));
    }
    return {t.list(parts)};
  }

 private:
  std::int64_t devices_;
};

// How many examples of a bucket the input pipeline may feed at once.
constexpr result<std::int64_t> infeed_limit(std::int64_t per_device, std::int64_t devices) {
  context c;
  layers::trace t(c);
  const dim_handle each = t.size("the limit per device", per_device);
  const dim_handle total = each * t.size("devices", devices);
  if (c.failed()) return c.status().error();
  return total.value().value_or(0);
}

}  // namespace models
}  // namespace CONFORM_NAMESPACE
