#pragma once

#include <string_view>

#include "conform/inference/definition.hpp"

// Argument types as plain data, so that one non-template function lowers them at either stage.
namespace conform::detail {

struct dim_descriptor {
  int64_t size;  // if it is held at run time, -1, or -2 minus its bound
  std::string_view symbol;

  constexpr int64_t bound() const { return size < 0 ? -2 - size : size; }  // -1 for none
};

enum class argument_kind : unsigned char { absent, shape, any_shape, dim, integer };

struct argument_descriptor {
  argument_kind kind;
  element_type element;
  int count;
  const dim_descriptor* dims;
};

// Specialised by each type that a typed call takes.
template <class T>
struct describe;

// The shape that has this type and these run-time sizes. `held` moves past them.
constexpr any_shape with_sizes(const argument_descriptor& type, const int64_t*& held) {
  any_shape out = any_shape::scalar(type.element);
  for (int i = 0; i < type.count; ++i)
    out.push_back(type.dims[i].size < 0 ? *held++ : type.dims[i].size, type.dims[i].symbol);
  return out;
}

constexpr any_shape shape_with(const argument_descriptor& type, const int64_t* held) { return with_sizes(type, held); }

// A typed call. In the compiler it has no values.
struct call_site {
  erased_rule rule;
  const argument_descriptor* arguments;
  int count;
};

struct call_values {
  const int64_t* sizes = nullptr;  // one for each size that is held at run time, in order
  const any_shape* const* shapes = nullptr;
};

// Runs the rule of a typed call. Given values, each size has both its symbolic form and its number.
class lowered_call {
 public:
  context c;
  engine& e = access::engine_of(c);
  index_list slots;  // the dimensions that are held at run time
  small_vector<int, 8> integer_slots;
  shape_list outputs;
  bool has_any_shape = false;

  constexpr lowered_call(const call_site& site, const call_values* values, bool quiet) : values_(values) {
    e.quiet = quiet;
    e.new_conditions = role::implied;
    index_list inputs;
    small_vector<size_argument> sizes;
    bool waits = false;  // for a list of sizes whose length only run time knows
    for (int i = 0; i < site.count; ++i) {
      const argument_descriptor& argument = site.arguments[i];
      if (argument.kind >= argument_kind::dim) {
        sizes.push_back(lower_size_argument(argument));
      } else if (const int shape = lower(argument);
                 sizes.empty() && (i < site.rule.signature->input_count || !takes_size_lists(site.rule))) {
        inputs.push_back(shape);
      } else {
        admit(e, shape, -1);
        sizes.push_back(e.shape(shape));
        waits = waits || (values == nullptr && argument.kind == argument_kind::any_shape);
      }
    }
    e.new_conditions = role::checked;
    if (!waits) {
      access::invoke(c, site.rule, inputs, sizes, outputs);
    } else if (site.rule.gives_variables) {
      outputs.push_back(c.unknown_shape(site.rule.signature->variable_count));
    } else if (site.rule.signature->variadic_outputs()) {
      outputs.count_is_known = false;
    } else {
      for (int i = 0; i < site.rule.signature->output_count; ++i) outputs.push_back(c.unknown_shape());
    }
  }

 private:
  static constexpr bool takes_size_lists(const erased_rule& rule) {
    return !rule.signature->variadic_inputs() && most_size_arguments(rule) % limits::rank > 0;
  }

  constexpr int lower(const dim_descriptor& dim) {
    const bool held = dim.size < 0;
    const int64_t size = held && values_ != nullptr ? values_->sizes[slots.size()] : dim.size;
    const bool has_size = !held || values_ != nullptr;
    int lowered = 0;
    if (dim.symbol.empty()) {
      lowered = has_size ? e.constant(size) : e.unknown();
    } else {
      lowered = symbol(dim.symbol);
      if (dim.size < -1) assume_bound(e, lowered, dim.bound());
      if (has_size) lowered = labelled(e, lowered, size);
    }
    if (held) slots.push_back(lowered);
    if (held && !dim.symbol.empty()) e.dims[lowered].is_callers = true;
    return lowered;
  }

  constexpr int symbol(std::string_view notation) {
    for (const char ch : notation) {
      if (!is_letter(ch)) return lower_size(e, notation);
    }
    return e.named(notation);
  }

  constexpr int lower(const argument_descriptor& argument) {
    if (argument.kind == argument_kind::absent) return -1;
    if (argument.kind == argument_kind::any_shape) {
      has_any_shape = true;
      if (values_ == nullptr) return e.unknown_shape(-1, argument.element);
      const int shape = lower_shape(e, *values_->shapes[next_shape_++]);
      for (int i = 0; i < e.rank(shape); ++i) {
        dim_record& size = e.dims[e.axis(shape, i)];
        size.is_callers = size.is_callers || size.label != no_form;
      }
      if (argument.element != element_type::unspecified) e.shapes[shape].element = argument.element;
      return shape;
    }
    if (argument.count > limits::rank) return add_unchecked_shape(e, small_vector<int, 8>(argument.count, 0), {});
    const int shape = e.add_shape(e.axes.size(), argument.count, argument.element);
    int* const axes = e.axes.extend(argument.count);
    bool plain = true;
    for (int i = 0; i < argument.count; ++i) {
      const dim_descriptor& dim = argument.dims[i];
      const bool is_number = dim.size >= 0 && dim.symbol.empty();
      axes[i] = is_number ? e.add_dim(source::constant, known, dim.size) : lower(dim);
      plain = plain && is_number;
    }
    if (!plain) e.shapes[shape].unchecked = true;
    return shape;
  }

  constexpr dim_handle lower_size_argument(const argument_descriptor& argument) {
    if (argument.kind == argument_kind::integer) integer_slots.push_back(slots.size());
    const int dim = lower(argument.dims[0]);
    check_label(e, {dim, -1});
    return e.dim(dim);
  }

  const call_values* values_;
  int next_shape_ = 0;
};

constexpr bool refutes(const call_site& site) {
  const lowered_call call(site, nullptr, true);
  return call.e.failed;
}

}  // namespace conform::detail
