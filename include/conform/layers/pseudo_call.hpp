#pragma once

#include "conform/types/rule.hpp"

#include <string_view>
#include <type_traits>

#include "conform/layers/trace.hpp"

namespace CONFORM_NAMESPACE {
namespace layers {

struct prediction {
  shape_tree outputs;  // one is bare, and any other number is a list
  shape_tree state;    // a record, for the next step
  parameter_tree parameters;
  small_vector<summary_row> summary;  // empty unless it was asked for
};

}  // namespace layers

namespace detail {

// The inputs of a layer as text, `f32[B,T];i32[B]`, or as a tree: bare if it takes one, and else a list.
template <class T>
concept layer_inputs = std::convertible_to<const T&, std::string_view> || std::convertible_to<const T&, shape_tree>;

constexpr layers::data_stack input_items(layers::trace& t, int, std::string_view notation) {
  layers::data_stack items;
  if (notation.empty()) return items;
  const door e = access::door_of(t.context());
  for (const int shape : lower_shapes(e, notation)) {
    admit(e, shape, -1);
    items.push_back(e.shape(shape));
  }
  return items;
}

constexpr layers::data_stack input_items(layers::trace& t, int taken, const shape_tree& tree) {
  const layers::item all = t.make_item(tree);
  if (taken == 1 || !all.is_list()) return {all};
  layers::data_stack items;
  for (int i = 0; i < all.size(); ++i) items.push_back(all[i]);
  return items;
}

constexpr result<layers::prediction> predict(layers::trace& t, const layers::trace::stepped& done) {
  if (t.context().failed()) return t.context().status().error();
  layers::prediction out{layers::snapshot(done.outputs), done.state.snapshot(), t.parameters(), t.summary()};
  if (t.context().failed()) return t.context().status().error();
  return out;
}

// Runs a layer as a rule without inputs, so that its failures read as they do in `pseudo_call`.
template <const auto& Layer>
struct layer_run {
  struct options {
    layers::data_stack* items = nullptr;
    constexpr void declare(attributes&) {}
  };

  static constexpr std::string_view signature = "layer()";
  static constexpr void infer(context& c, const options& o) {
    layers::trace t(c);
    *o.items = t.run(Layer, *o.items);
    for (const layers::item& output : *o.items) {
      if (!output.is_tensor()) c.fail(error_kind::structure, Layer.kind(), " gives nested outputs, so use pseudo_call");
    }
  }
};

template <const auto& Layer>
struct layer_rule {
  static constexpr std::string_view signature =
      Layer.arity().outputs == 1 ? "layer(inputs...) -> output" : "layer(inputs...) -> outputs...";

  static constexpr void infer(context& c) {
    layers::data_stack items;
    for (int i = 0; i < c.input_count(); ++i) items.push_back(c.input(i));
    c.call(basic_rule<layer_run<Layer>>().with({&items}), {});
    for (int i = 0; i < items.size() && !c.failed(); ++i) c.set_output(i, items[i]);
  }
};

}  // namespace detail

namespace layers {

// Runs a layer on shapes, touching no data. `state` is that of the step before; without one, this is the first.
template <layer_like Layer, detail::layer_inputs Inputs = shape_tree>
constexpr result<prediction> pseudo_call(const Layer& l, const Inputs& inputs, const shape_tree& state = {},
                                         trace_options options = {}) {
  context c;
  trace t(c, options);
  const data_stack items = detail::input_items(t, l.arity().inputs, inputs);
  const item before = state.kind() == tree_kind::absent ? item() : t.make_item(state);
  return detail::predict(t, t.step(l, items, before));
}

// The state before any step on these inputs.
template <layer_like Layer, detail::layer_inputs Inputs = shape_tree>
constexpr result<shape_tree> initial_state(const Layer& l, const Inputs& inputs) {
  result<prediction> first = pseudo_call(l, inputs, {}, {.initial = true});
  if (!first) return first.error();
  return std::move(first->state);
}

// A `constexpr` layer as a rule, for `infer_t`, `accepts`, `require`, `error_of` and typed calls.
// Its inputs and outputs are tensors, not nested, and it starts from its initial state.
template <const auto& Layer>
  requires layer_like<std::remove_cvref_t<decltype(Layer)>>
inline constexpr auto as_rule = basic_rule<detail::layer_rule<Layer>>();

}  // namespace layers
}  // namespace CONFORM_NAMESPACE
