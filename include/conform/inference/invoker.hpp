#pragma once

#include <string_view>

#include "conform/inference/attributes.hpp"
#include "conform/inference/match.hpp"
#include "conform/inference/swap_hint.hpp"
#include "conform/inference/value_operations.hpp"
#include "conform/support/list_view.hpp"

namespace conform {

class context;

using input_list = list_view<shape_handle>;

namespace detail {

// The base of a rule's options, whatever their type.
struct erased_options {};

// A rule with its type erased. It refers to its attributes and its options.
struct erased_rule {
  const signature_view* signature = nullptr;
  void (*run)(const erased_rule&, context&, size_arguments) = nullptr;
  small_vector<attribute_info> (*list_attributes)() = nullptr;
  std::string_view attributes{};
  const erased_options* options = nullptr;  // null for the defaults
};

// A rule's function with its type erased. It is derived from to carry what the function needs.
struct rule_body {
  void (*run)(const rule_body&, context&);
};

// The part of `context` that runs a rule, as one transaction. `self` is that context, which rules are given.
class invoker : public value_operations {
 protected:
  struct call_state {
    index_list outputs;
    const int* inputs = nullptr;
    int input_count = 0;
    matcher* match = nullptr;
    int depth = 0;
    bool count_is_known = true;
  };

  call_state* call_ = nullptr;

  constexpr const signature_view& signature() const { return *e_.frames[e_.frame].signature; }

  [[gnu::noinline]] constexpr index_list take_all(input_list inputs) {
    index_list indices;
    int* const taken = indices.extend(inputs.size());
    const shape_handle* const given = inputs.data();
    for (int i = 0, count = inputs.size(); i < count; ++i) taken[i] = e_.take_optional(given[i]);
    return indices;
  }

  [[gnu::noinline]] constexpr void invoke(context& self, const erased_rule& rule, const index_list& inputs,
                                          size_arguments sizes, std::string_view node, shape_list& outputs) {
    if (e_.failed) return give_unknowns(rule, outputs);
    call_state state;
    const store::mark before = e_.begin_changes();
    run(self, rule, inputs, sizes, node, state);
    outputs.count_is_known = state.count_is_known;
    if (e_.failed) {
      e_.undo(before);
      if (!e_.quiet) add_hint(self, rule, inputs, sizes);
      return give_unknowns(rule, outputs);
    }
    e_.keep(before);
    const int count = state.count_is_known ? state.outputs.size() : 0;
    if (count > 0) e_.list_shapes(state.outputs.data(), count, outputs.extend(count));
  }

  constexpr void leave_count_open() {
    if (call_ != nullptr) call_->count_is_known = false;
    e_.mark_partial();
  }

  // The signature's part, then the rule's function, which may be null.
  constexpr void run_signature(context& self, const rule_body* body) {
    const signature_view& s = signature();
    matcher match(*this, e_, s);
    call_state& state = *call_;
    match.match_inputs(state.inputs, state.input_count);
    if (e_.failed) return;
    const bool variadic = s.variadic_outputs();
    const int fixed = s.output_count - (variadic ? 1 : 0);
    const parameter* const declared = s.parameters + s.input_count;
    int* const outputs = state.outputs.extend(fixed);
    bool complete = true;
    for (int i = 0; i < fixed && !e_.failed; ++i) {
      outputs[i] = match.declared_output(declared[i], outputs, body != nullptr);
      if (outputs[i] < 0) complete = false;
    }
    if (body == nullptr && variadic) leave_count_open();
    if (e_.failed || (body == nullptr && complete)) return;
    state.match = &match;
    if (body != nullptr) body->run(*body, self);
    state.match = nullptr;
    for (int i = 0; i < state.outputs.size() && !e_.failed; ++i) {
      int& output = state.outputs[i];
      if (output < 0) return report_unset(i, body != nullptr);
      const element_type element = match.element_of(declared[i < fixed ? i : fixed]);
      if (element != element_type::unspecified) output = with_element_at(output, element);
    }
  }

 private:
  // Makes a call the running one, and leaves it even if the rule's function throws.
  class running {
   public:
    constexpr running(invoker& owner, call_state& state, int frame)
        : owner_(owner), caller_(owner.call_), outer_(owner.e_.frame), frame_(frame) {
      state.depth = caller_ != nullptr ? caller_->depth + 1 : 0;
      owner.call_ = &state;
      owner.e_.frame = frame;
    }
    running(const running&) = delete;
    running& operator=(const running&) = delete;
    constexpr ~running() {
      engine& e = owner_.e_;
      e.frames[frame_].end_variable = e.variables.size();
      e.frame = outer_;
      owner_.call_ = caller_;
    }

   private:
    invoker& owner_;
    call_state* caller_;
    int outer_;
    int frame_;
  };

  [[gnu::cold, gnu::noinline]] constexpr void add_hint(context& self, const erased_rule& rule, const index_list& inputs,
                                                       size_arguments sizes) {
    suggest_swap(e_, *rule.signature, inputs, [&](const index_list& swapped) {
      call_state state;
      run(self, rule, swapped, sizes, {}, state);
    });
  }

  [[gnu::cold, gnu::noinline]] constexpr void give_unknowns(const erased_rule& rule, shape_list& outputs) {
    for (int i = 0; i < rule.signature->output_count; ++i) outputs.push_back(unknown_shape());
  }

  [[gnu::always_inline]] constexpr void run(context& self, const erased_rule& rule, const index_list& inputs,
                                            size_arguments sizes, std::string_view node, call_state& state) {
    const signature_view& s = *rule.signature;
    const int count = inputs.size();
    const int first_char = node.empty() ? 0 : e_.add_chars(node);
    const auto length = static_cast<int>(node.size());
    const int first_dim = e_.dims.size();
    const int frame = e_.frames.push_back(
        {&s, e_.frame, first_char, length, e_.axes.size(), count, first_dim, e_.variables.size(), -1, false});
    const running call(*this, state, frame);
    state.inputs = inputs.data();
    state.input_count = count;

    bool is_plain =
        count >= s.least_inputs && count <= s.input_count && !s.malformed && state.depth < limits::call_depth;
    const shape_record* const shapes = e_.shapes.data();
    const int* const given = inputs.data();
    int* const kept = e_.axes.extend(count);
    for (int i = 0; i < count; ++i) {
      const int shape = kept[i] = given[i];
      if (shape < 0 ? is_plain && !s.parameters[i].optional : shapes[shape].unchecked) is_plain = false;
    }
    if (!is_plain) check_inputs(inputs);
    if (!e_.failed) rule.run(rule, self, sizes);
  }

  [[gnu::noinline]] constexpr void check_inputs(const index_list& inputs) {
    const signature_view& s = signature();
    if (call_->depth == limits::call_depth) {
      return e_.fail(error_kind::limit, {"rules may nest at most ", limits::call_depth, " deep"});
    }
    if (s.malformed) return e_.fails_aloud() ? e_.report(s.error(s.source)) : void();
    if (inputs.size() < s.least_inputs || (inputs.size() > s.input_count && !s.variadic_inputs())) {
      return e_.fail(error_kind::input_count, {s.arity(), " but got ", inputs.size()});
    }
    for (int i = 0; i < inputs.size(); ++i) {
      if (inputs[i] >= 0) {
        admit(e_, inputs[i], i);
      } else if (!s.input(i).optional) {
        e_.fail(error_kind::input_count, {s.input_name(i), " is required but is absent"});
      }
    }
  }

  [[gnu::cold, gnu::noinline]] constexpr void report_unset(int i, bool has_function) {
    const std::string_view name = signature().output(i).name;
    if (!has_function)
      return e_.fail(error_kind::no_shape_rule, {"is declared without a shape rule, so nothing gives output ", name});
    e_.fail(error_kind::output_unset, {"the rule never set output ", either(name.empty(), text::of(i), name)});
  }
};

}  // namespace detail
}  // namespace conform
