#pragma once

#include <string_view>

#include "conform/notation/scanner.hpp"

// Parsers for the equation of einsum and the pattern of rearrange. After either, ask `in` whether it failed.
namespace CONFORM_NAMESPACE::detail {

inline constexpr std::string_view ellipsis_label = "...";

// An index, the name of an axis, or an ellipsis, and where it is written.
struct axis_label {
  std::string_view name;
  int position = 0;

  constexpr bool is_ellipsis() const { return name == ellipsis_label; }
  constexpr bool operator==(const axis_label& other) const { return name == other.name; }
};

using axis_labels = small_vector<axis_label, 8>;

// Editors turn three dots into U+2026.
constexpr bool accept_ellipsis(scanner& in) { return in.accept(ellipsis_label) || in.accept("\xE2\x80\xA6"); }

// `bij,bjk->bik`. Without an arrow the output is the ellipsis, then the indices that occur once, in ASCII order.
class einsum_equation {
 public:
  scanner in;
  small_vector<axis_labels> operands;
  axis_labels output;

  constexpr explicit einsum_equation(std::string_view source) : in(source, "the equation") {
    axis_labels all;
    do {
      operands.push_back(term());
      all.append(operands.back());
    } while (in.accept(','));
    if (!in.accept("->")) {
      in.expect_end("a letter, an ellipsis, a comma or ->");
      imply_output(all);
      return;
    }
    output = term();
    for (int i = 0; i < output.size(); ++i) {
      const axis_label label = output[i];
      if (output.find(label) < i) in.fail_at(label.position, "an index that the output does not have yet");
      if (!label.is_ellipsis() && !all.contains(label)) in.fail_at(label.position, "an index that an operand has");
    }
    in.expect_end("a letter, an ellipsis or the end of the text");
  }

 private:
  constexpr axis_labels term() {
    axis_labels labels;
    for (int at = in.position();; at = in.position()) {
      if (accept_ellipsis(in)) {
        if (labels.contains({ellipsis_label})) in.fail_at(at, "at most one ellipsis in a term");
        labels.push_back({ellipsis_label, at});
      } else if (is_letter(in.peek()) && in.peek() != '_') {
        labels.push_back({in.slice(at, at + 1), at});
        in.advance();
      } else {
        return labels;
      }
    }
  }

  constexpr void imply_output(const axis_labels& all) {
    if (all.contains({ellipsis_label})) output.push_back({ellipsis_label});
    for (const axis_label label : all) {
      int count = 0;
      for (const axis_label other : all) count += other == label ? 1 : 0;
      if (count > 1 || label.is_ellipsis()) continue;
      int at = output.size();
      while (at > 0 && label.name < output[at - 1].name) --at;
      output.insert(at, label);
    }
  }
};

// `b t (h d) -> b h t d`, as in einops. Each side names the same axes, once each.
class rearrange_pattern {
 public:
  // One axis of a tensor: the product of the labels in [first, end). An ellipsis outside parentheses is any number.
  struct group {
    int first = 0;
    int end = 0;
    bool spreads = false;
  };

  struct side {
    axis_labels labels;
    small_vector<group, 8> groups;
  };

  scanner in;
  side left;
  side right;

  constexpr explicit rearrange_pattern(std::string_view source) : in(source, "the pattern") {
    read_side(left, false);
    if (!in.accept("->")) in.fail("the name of an axis, 1, an ellipsis, ( or ->");
    read_side(right, true);
    in.expect_end("the name of an axis, 1, an ellipsis, ( or the end of the text");
    for (const axis_label label : right.labels) {
      if (!left.labels.contains(label)) in.fail_at(label.position, "an axis that the left side has");
    }
    for (const axis_label label : left.labels) {
      if (!right.labels.contains(label)) in.fail_at(label.position, "an axis that the right side keeps");
    }
  }

 private:
  constexpr void read_side(side& s, bool may_merge_ellipsis) {
    for (int first = s.labels.size();; first = s.labels.size()) {
      const bool bracketed = in.accept('(');
      if (bracketed) {
        while (read_label(s.labels, may_merge_ellipsis)) continue;
        in.expect(')', "the name of an axis or )");
      } else if (!read_label(s.labels, true)) {
        return;
      }
      const int end = s.labels.size();
      s.groups.push_back({first, end, !bracketed && end > first && s.labels[first].is_ellipsis()});
    }
  }

  // A 1 is read, but adds no label.
  constexpr bool read_label(axis_labels& labels, bool may_be_ellipsis) {
    const int at = in.position();
    if (in.peek() == '1' && !is_digit(in.peek(1)) && !is_letter(in.peek(1))) return in.accept('1');
    const axis_label label{accept_ellipsis(in) ? ellipsis_label : in.name(), at};
    if (label.name.empty()) return false;
    if (label.is_ellipsis() && !may_be_ellipsis) in.fail_at(at, "a name (only the right side may bracket an ellipsis)");
    if (labels.contains(label)) in.fail_at(at, "an axis that this side does not have yet");
    labels.push_back(label);
    return true;
  }
};

}  // namespace CONFORM_NAMESPACE::detail
