#pragma once

#include "conform/inference/context_class.hpp"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"  // GCC warns of noinline on a constexpr member defined outside its class
#include "conform/inference/context_calls.hpp"
#include "conform/inference/context_dims.hpp"
#include "conform/inference/context_shapes.hpp"
#include "conform/inference/context_values.hpp"
#pragma GCC diagnostic pop

namespace CONFORM_NAMESPACE::detail {

// What other folders see of a context's engine. They can pass it to the functions of engine/, and turn the indices that
// those take and give into handles. They read none of its tables.
class door {
 public:
  constexpr explicit door(engine& e) : e_(e) {}

  constexpr operator solver&() const { return e_; }
  constexpr int index(dim_handle dim) const { return e_.take(dim).dim; }
  constexpr int index(shape_handle shape) const { return e_.take_optional(shape); }
  constexpr shape_operand operand(shape_handle shape) const { return e_.take_operand(shape); }
  constexpr dim_handle dim(int index) const { return e_.dim(index); }
  constexpr shape_handle shape(int index) const { return e_.shape(index); }

 private:
  engine& e_;
};

// What the rest of the library may do with a context beyond its public members.
struct access {
  static constexpr door door_of(context& c) { return door(c.e_); }
  static constexpr engine& engine_of(context& c) { return c.e_; }  // for inference/ alone

  static constexpr void invoke(context& c, const erased_rule& rule, const index_list& inputs, size_arguments sizes,
                               shape_list& outputs) {
    compiled_once<&context::invoke>::call(c, rule, inputs, sizes, {}, outputs);
  }
  static constexpr void run_signature(context& c, const rule_body* body) { c.run_signature(body); }

  static constexpr bool has_same_sizes(context& c, shape_handle a, shape_handle b) {
    return c.e_.has_same_sizes(c.e_.take(a), c.e_.take(b));
  }

  // Fails the context that made `shape` with `sentence()`, and gives an unknown shape of that context.
  static constexpr shape_handle fail_owner(shape_handle shape, error_kind kind, const auto& sentence) {
    engine& e = owner_of(engine::reference_of(shape));
    if (!e.failed) e.fail(kind, {sentence()});
    return e.shape(e.unknown_shape(-1));
  }

  // The names that have no value yet, newest first.
  static constexpr small_vector<text> free_names(context& c) {
    small_vector<text> all;
    for (small_vector<int> names = c.e_.names(); !names.empty();) {
      if (const int name = names.pop_back(); !c.e_.is_known(c.e_.root(name))) all.push_back(c.e_.name_at(name));
    }
    return all;
  }
};

CONFORM_DETAIL_NOINLINE constexpr result<any_shapes> snapshot(const context& c, const shape_list& outputs) {
  if (c.failed()) return c.status().error();
  any_shapes shapes;
  shapes.count_is_known = outputs.count_is_known;
  std::size_t length = 0;
  for (const shape_handle shape : outputs) {
    const any_shape& made = shapes[shapes.push_back(shape.snapshot())];
    for (int axis = 0, rank = made.rank().value_or(0); axis < rank; ++axis) length += made.symbol(axis).size();
    if (length <= limits::output_length) continue;
    return diagnostic{.kind = error_kind::limit,
                      .note = text::of("the names and expressions in the outputs of a call may have at most ",
                                       limits::output_length, " characters")};
  }
  return shapes;
}

}  // namespace CONFORM_NAMESPACE::detail
