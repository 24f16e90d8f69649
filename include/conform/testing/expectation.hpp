#pragma once

#include <string_view>

#include "conform/inference/context.hpp"

// What a shape test expects of a rule's outputs: `in0;[d0_0|d1_0,4,?];?`, or `e`.
namespace CONFORM_NAMESPACE::detail {

// The handles of the inputs as they were given. Taken before the rule runs, since it may give axes to an unknown rank.
class given_handles {
 public:
  constexpr explicit given_handles(const shape_list& inputs) : shapes_(inputs) {
    for (const shape_handle shape : inputs) {
      axes_.push_back({});
      if (shape) axes_.back() = shape.dims();
    }
  }

  constexpr bool has(std::int64_t input) const { return input < shapes_.size() && shapes_[static_cast<int>(input)]; }
  constexpr bool has(std::int64_t input, std::int64_t axis) const {
    return has(input) && axis < axes_[static_cast<int>(input)].size();
  }
  constexpr shape_handle shape(int input) const { return shapes_[input]; }
  constexpr dim_handle dim(int input, int axis) const { return axes_[input][axis]; }

  // `in1` or `d1_0`; empty for a new handle.
  constexpr text name_of(shape_handle shape) const {
    for (int i = 0; i < shapes_.size(); ++i) {
      if (same_handle(shapes_[i], shape)) return text::of("in", i);
    }
    return {};
  }
  constexpr text name_of(dim_handle dim) const {
    for (int i = 0; i < axes_.size(); ++i) {
      for (int axis = 0; axis < axes_[i].size(); ++axis) {
        if (same_handle(axes_[i][axis], dim)) return text::of('d', i, '_', axis);
      }
    }
    return {};
  }

 private:
  shape_list shapes_;
  small_vector<dim_list> axes_;
};

// The alternatives for one output or one axis: handles of inputs, and new things that it may be instead.
template <class Handle, class New>
struct alternatives {
  text words;  // as written
  small_vector<Handle> passed;
  small_vector<New> made;

  constexpr bool passes(Handle actual) const {
    for (const Handle handle : passed) {
      if (same_handle(handle, actual)) return true;
    }
    return false;
  }
};

// A new size is held as it prints.
using expected_axis = alternatives<dim_handle, text>;

struct new_shape {
  element_type element = element_type::unspecified;
  bool ranked = false;
  small_vector<expected_axis> axes;
};

using expected_output = alternatives<shape_handle, new_shape>;

struct expectation {
  bool error = false;
  bool count_is_known = true;
  small_vector<expected_output> outputs;
};

class expectation_parser {
 public:
  constexpr expectation_parser(std::string_view source, const given_handles& given)
      : in_(source, "the expected outputs"), given_(given) {}

  // Only a rule without outputs can be expected to give nothing.
  constexpr result<expectation> parse(bool may_be_empty) {
    expectation out;
    out.error = in_.accept(std::string_view("e"));
    out.count_is_known = out.error || !in_.accept("...");
    if (!out.error && out.count_is_known && !(may_be_empty && in_.done())) {
      do {
        out.outputs.push_back(output());
      } while (in_.accept(';'));
      in_.expect_end("|, a semicolon or the end of the text");
    }
    in_.expect_end();
    if (in_.failed()) return in_.error();
    if (sizes_.failed()) return sizes_.status().error();
    return out;
  }

 private:
  constexpr expected_output output() {
    expected_output out;
    const int start = in_.position();
    do {
      if (in_.peek() == 'i' && in_.peek(1) == 'n') {
        out.passed.push_back(input_shape());
      } else {
        out.made.push_back(shape());
      }
    } while (in_.accept('|'));
    out.words = words_from(start);
    return out;
  }

  constexpr new_shape shape() {
    constexpr const char* wanted = "an output such as in0, ? or [d0_1,4,?]";
    new_shape out;
    const int start = in_.position();
    if (const std::string_view word = in_.name(); !word.empty()) {
      out.element = element_named(word);
      if (out.element == element_type::unspecified) in_.fail_at(start, wanted);
    }
    out.ranked = !in_.accept('?');
    if (out.ranked) in_.expect('[', wanted);
    while (out.ranked && !in_.failed() && !in_.accept(']')) {
      if (out.axes.size() == limits::rank) in_.exceed("a shape", limits::rank, "axes");
      out.axes.push_back(axis());
      if (!in_.accept(',') && in_.peek() != ']') in_.fail("|, a comma or ]");
    }
    return out;
  }

  constexpr expected_axis axis() {
    expected_axis out;
    const int start = in_.position();
    do {
      if (in_.peek() == '-') in_.fail("a size (never negative; ? is an unknown one)");
      if (in_.peek() == 'd' && is_digit(in_.peek(1))) {
        out.passed.push_back(input_dim());
      } else {
        const door e = access::door_of(sizes_);
        out.made.push_back(e.dim(read_size(e, in_)).to_text());
      }
    } while (in_.accept('|'));
    out.words = words_from(start);
    return out;
  }

  constexpr shape_handle input_shape() {
    const int start = in_.position();
    scanner rest = word_after(2);
    const std::int64_t input = rest.number();
    if (rest.failed() || !rest.done()) in_.fail_at(start, "a handle such as in0");
    if (!given_.has(input)) in_.fail_at(start, "the handle of an input that was given");
    return in_.failed() ? shape_handle() : given_.shape(static_cast<int>(input));
  }

  constexpr dim_handle input_dim() {
    const int start = in_.position();
    scanner rest = word_after(1);
    const std::int64_t input = rest.number();
    rest.expect('_', "_");
    const std::int64_t axis = rest.number();
    if (rest.failed() || !rest.done()) in_.fail_at(start, "a handle such as d0_1");
    if (!given_.has(input, axis)) in_.fail_at(start, "the handle of an axis that an input was given with");
    return in_.failed() ? dim_handle() : given_.dim(static_cast<int>(input), static_cast<int>(axis));
  }

  // Takes the next word, and gives a scanner over what follows its first letters.
  constexpr scanner word_after(int letters) {
    const int start = in_.position();
    const int length = static_cast<int>(in_.name().size());
    return in_.part(start + letters, start + length);
  }

  constexpr text words_from(int start) const {
    text out;
    for (const char c : in_.slice(start, in_.position())) {
      if (c > ' ' && c <= '~') out.append(c);
    }
    return out;
  }

  scanner in_;
  const given_handles& given_;
  context sizes_;  // brings expected sizes to their normal form without touching the context under test
};

}  // namespace CONFORM_NAMESPACE::detail
