#pragma once

#include <initializer_list>
#include <string_view>

#include "conform/diagnostics/result.hpp"
#include "conform/inference/attributes.hpp"
#include "conform/inference/invoker.hpp"

namespace conform {

namespace detail {

struct access;

inline constexpr int most_typed_outputs = 128;

}  // namespace detail

// Anything that a context can run: a rule object, or a rule from a registry.
template <class R>
concept shape_rule = requires(const R& r) {
  { r.erased() } -> std::convertible_to<const detail::erased_rule&>;
};

struct named_size {
  text name;
  dim_handle size;
};

// Owns dimensions and shapes, and hands out handles to them. One context serves a single call, in the compiler or
// at run time, or a whole graph. What any rule learns about a handle holds wherever that handle is used.
//
// Operations return values and never throw. The first failure is kept, later operations do no harm, and
// `status()` or `apply` reports it. The operations on dimensions, shapes and constants are in the base classes.
class context : public detail::invoker {
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  template <class Piece>
  static constexpr decltype(auto) as_text(const Piece& piece) {
    if constexpr (requires { piece.to_text(); }) {
      return piece.to_text();
    } else {
      return (piece);
    }
  }

 public:
  // Not defaulted, so that `context c{}` does not zero the inline storage.
  constexpr context() {}  // NOLINT(modernize-use-equals-default)

  // ---- Failure

  constexpr bool failed() const { return e_.failed; }
  constexpr result<void> status() const {
    if (!e_.failed) return {};
    if (e_.failure.get() == nullptr) return diagnostic{};  // only the verdict was wanted
    return *e_.failure.get();
  }

  // Gives the failure and forgets it, so that the context can be used again.
  constexpr result<void> take_status() {
    result<void> out = status();
    e_.failed = false;
    e_.failure = {};
    return out;
  }

  // Fails with a sentence joined from strings, integers and handles.
  template <class... Pieces>
  constexpr void fail(error_kind kind, const Pieces&... pieces) {
    if (e_.fails_aloud()) e_.report(kind, {detail::text_piece(as_text(pieces))...});
  }
  constexpr void fail(const diagnostic& error) {
    if (e_.fails_aloud()) e_.report(error);
  }

  // Runs `check`, and if it fails lets `reword(diagnostic&)` say it better. A check that taught the context something
  // may have broken an earlier rule's condition instead, so its diagnostic is left alone.
  template <class Check, class Reword>
    requires requires(const Check& check, const Reword& reword, diagnostic& error) {
      check();
      reword(error);
    }
  constexpr void reworded(const Check& check, const Reword& reword) {
    if (e_.failed) return;
    const int version = e_.version;
    check();
    if (e_.failed && !e_.quiet && e_.version == version) reword(*e_.failure.get());
  }

  // ---- Inside a rule

  // Includes inputs given as absent, but not optional ones left off the end.
  constexpr int input_count() const { return call_ != nullptr ? call_->input_count : 0; }

  // An optional input that was left out gives an empty handle.
  [[gnu::always_inline]] constexpr shape_handle input(int i) {
    if (call_ != nullptr && i >= 0 && i < call_->input_count) return e_.shape(call_->inputs[i], i);
    return call_ != nullptr && i >= 0 && i < signature().input_count ? shape_handle() : missing_input(i);
  }
  constexpr shape_handle input(std::string_view name) {
    for (int i = 0; call_ != nullptr && i < signature().input_count; ++i) {
      if (signature().input(i).name == name) return input(i);
    }
    fail(error_kind::misuse, "the rule read an input named ", name, ", which its signature lacks");
    return unknown_shape();
  }

  // Where the last output is variadic, `i` may also be the next index after those already set.
  constexpr void set_output(int i, shape_handle shape) {
    if (call_ == nullptr || i < 0 || i >= call_->outputs.size()) return add_output(i, shape);
    call_->outputs[i] = e_.take(shape);
  }
  constexpr void set_output(std::string_view name, shape_handle shape) {
    for (int i = 0; call_ != nullptr && i < signature().output_count; ++i) {
      if (signature().output(i).name == name) return set_output(i, shape);
    }
    fail(error_kind::misuse, "the rule set an output named ", name, ", which its signature lacks");
  }
  constexpr void set_outputs(std::initializer_list<shape_handle> shapes) {
    int i = 0;
    for (const shape_handle shape : shapes) set_output(i++, shape);
  }

  // For variadic outputs whose number depends on a size that is not known.
  constexpr void set_unknown_outputs() { leave_count_open(); }

  // Whether to make that many outputs. Past the limit it fails. In the compiler, more than a type can list are left
  // to run time.
  constexpr bool allows_outputs(std::int64_t count) {
    if (!is_within_outputs(count)) return false;
    if (count <= detail::most_typed_outputs || !e_.quiet || call_ == nullptr || call_->depth > 0) return true;
    set_unknown_outputs();
    return false;
  }

  // Gives a size the name by which diagnostics will call it.
  constexpr dim_handle let(std::string_view name, dim_or_size size) {
    const detail::operand bound = e_.take(size);
    e_.add_variable(name, bound);
    return e_.dim(bound);
  }

  // What a variable of the signature stands for in this call.
  constexpr dim_handle variable(std::string_view name) {
    for (int i = 0; call_ != nullptr && i < signature().variable_count; ++i) {
      if (signature().variables[i] == name) return e_.dim(call_->match->variable(i));
    }
    fail(error_kind::misuse, "the rule read a variable named ", name, ", which its signature lacks");
    return unknown_dim();
  }

  // The value of a size option: `fallback`, or a new unknown, if it is unset.
  constexpr dim_handle size(const opt::size& option) {
    return option.bound >= 0 ? e_.dim(option.bound) : unknown_dim();
  }
  constexpr dim_handle size(const opt::size& option, dim_or_size fallback) {
    return option.bound >= 0 ? e_.dim(option.bound) : make_dim(fallback);
  }

  // Empty if the option is unset. Items may be negative, as the -1 of a reshape is.
  constexpr dim_list sizes(const opt::sizes& option) {
    dim_list dims;
    for (int i = 0; i < option.bound_count; ++i) dims.push_back(e_.dim(e_.axes[option.bound + i]));
    return dims;
  }

  constexpr small_vector<named_size> named_sizes(const opt::named_sizes& option) {
    small_vector<named_size> all;
    for (int i = option.bound; i < option.bound + option.bound_count; ++i) {
      all.push_back({e_.name_of(e_.variables[i]), e_.dim(e_.variables[i].bound)});
    }
    return all;
  }

  // ---- Running rules

  // Runs a rule as one node of a graph. On failure the context is as it was, and the diagnostic names the node.
  // A rule from a registry must outlive the context.
  template <shape_rule Rule>
  constexpr result<shape_list> apply(const Rule& rule, input_list inputs, std::string_view node = {},
                                     size_arguments sizes = {}) {
    result<shape_list> outputs(std::in_place);
    const bool had_failed = e_.failed;
    detail::compiled_once<&context::invoke>::call(*this, *this, rule.erased(), take_all(inputs), sizes, node, *outputs);
    if (e_.failed) hand_over_failure(outputs, had_failed);
    return outputs;
  }

  // Runs a rule as a step of another. A failure is kept like any other, and the outputs are then unknown shapes.
  template <shape_rule Rule>
  constexpr shape_list call(const Rule& rule, input_list inputs, size_arguments sizes = {},
                            std::string_view node = {}) {
    shape_list outputs;
    detail::compiled_once<&context::invoke>::call(*this, *this, rule.erased(), take_all(inputs), sizes, node, outputs);
    return outputs;
  }

 private:
  friend detail::access;
  constexpr bool is_within_outputs(std::int64_t count) {
    if (count > limits::outputs)
      fail(error_kind::limit, "a call may have at most ", limits::outputs, " outputs but has ", count);
    return count <= limits::outputs;
  }

  [[gnu::cold, gnu::noinline]] constexpr shape_handle missing_input(int i) {
    fail(error_kind::misuse, "the rule read input ", i, " but has ", detail::counted(input_count(), "input"));
    return unknown_shape();
  }

  [[gnu::noinline]] constexpr void add_output(int i, shape_handle shape) {
    const int count = call_ != nullptr ? call_->outputs.size() : 0;
    if (call_ == nullptr || i != count || !signature().variadic_outputs()) {
      fail(error_kind::misuse, "the rule set output ", i, " but has ", detail::counted(count, "output"));
    } else if (is_within_outputs(count + 1)) {
      call_->outputs.push_back(e_.take(shape));
    }
  }

  // A failure from before the call is kept.
  [[gnu::cold, gnu::noinline]] constexpr void hand_over_failure(result<shape_list>& outputs, bool keep) {
    outputs = status().error();
    if (!keep) static_cast<void>(take_status());
  }
};

namespace detail {

// The library's door to a context's internals.
struct access {
  static constexpr engine& engine_of(context& c) { return c.e_; }

  static constexpr void invoke(context& c, const erased_rule& rule, const index_list& inputs, size_arguments sizes,
                               shape_list& outputs) {
    c.invoke(c, rule, inputs, sizes, {}, outputs);
  }

  static constexpr void run_signature(context& c, const rule_body* body) { c.run_signature(c, body); }
};

[[gnu::noinline]] constexpr result<any_shapes> snapshot(const context& c, const shape_list& outputs) {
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

}  // namespace detail
}  // namespace conform
