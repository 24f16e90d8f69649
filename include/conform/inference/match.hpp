#pragma once

#include "conform/inference/signature.hpp"
#include "conform/inference/value_operations.hpp"

namespace conform::detail {

// Matches the inputs of the running rule against its signature, and builds the outputs that it declares.
// It speaks to the context as a rule written as a function would, so both get the same diagnostics.
class matcher {
 public:
  constexpr matcher(value_operations& c, engine& e, const signature_view& signature)
      : c_(c),
        e_(e),
        signature_(signature),
        variables_(signature.variable_count, {-1, -1}),
        packs_(signature.pack_count, {}),
        elements_(signature.element_count, {}) {}

  constexpr void match_inputs() {
    // A size option with the name of a variable gives its value.
    for (int v = e_.frames[e_.frame].first_variable; v < e_.variables.size(); ++v) {
      for (int i = 0; i < signature_.variable_count; ++i) {
        if (signature_.variables[i] == e_.name_of(e_.variables[v])) variables_[i] = e_.variables[v].bound;
      }
    }
    buffer<int> unranked;
    for (int i = 0; i < e_.frames[e_.frame].input_count && !e_.failed; ++i) {
      if (!match_input(i, false)) unranked.push_back(i);
    }
    for (const int i : unranked) match_input(i, true);
    match_waiting();
  }

  // The shape that output `i` is declared to have, or -1 if it is left to the rule's function.
  constexpr int declared_output(int i, bool has_function) {
    const parameter& p = signature_.output(i);
    if (!p.has_pattern || (has_function && p.pattern.kind == shape_syntax::unranked)) return -1;
    const shape_handle pack = p.pack >= 0 ? packs_[p.pack] : shape_handle();
    if (p.pattern.kind == shape_syntax::unranked || (p.pack >= 0 && (!pack || !pack.rank()))) {
      return e_.unknown_shape(-1, element_of(p));
    }
    dim_list dims;
    for (int axis = 0; axis <= p.pattern.count; ++axis) {
      if (axis == p.pattern.pack_at) dims.append(pack.dims());
      if (axis < p.pattern.count) dims.push_back(e_.dim(evaluate(signature_.sizes[p.pattern.first + axis])));
    }
    return e_.take(c_.make_shape(dims, element_of(p)));
  }

  constexpr element_type element_of(const parameter& p) const {
    return p.element_variable >= 0 ? elements_[p.element_variable].element() : p.pattern.element;
  }

  constexpr operand variable(int i) {
    if (variables_[i].dim < 0) bind(i, {e_.unknown(), -1});
    return variables_[i];
  }

 private:
  struct waiting_axis {
    int size;
    operand actual;
  };

  // False if it is better tried again once the other inputs have told the length of its `...`.
  constexpr bool match_input(int i, bool last_try) {
    const parameter& p = signature_.input(i);
    if (!p.has_pattern || e_.input(e_.frame, i) < 0) return true;
    shape_handle shape = e_.shape(e_.input(e_.frame, i), i);
    if (shape.element() != element_type::unspecified) match_element(p, shape);
    if (p.pattern.kind == shape_syntax::unranked) return true;

    const int fixed = p.pattern.count;
    const shape_handle pack = p.pack >= 0 ? packs_[p.pack] : shape_handle();
    if (p.pattern.pack_at < 0 || pack) {
      shape = c_.with_rank(shape, fixed + (pack ? pack.rank().value_or(0) : 0));
    } else {
      shape = c_.with_rank_at_least(shape, fixed);
      if (!shape.rank()) return last_try;
    }
    if (e_.failed) return true;
    const int record = e_.structure(e_.take(shape));
    const int first = e_.shapes[record].first;
    const int spread = e_.shapes[record].rank - fixed;
    for (int axis = 0; axis <= fixed; ++axis) {
      if (axis == p.pattern.pack_at && p.pack >= 0) match_pack(p.pack, shape, axis, spread);
      const int at = axis + (p.pattern.pack_at >= 0 && axis >= p.pattern.pack_at ? spread : 0);
      if (axis < fixed) match_axis(p.pattern.first + axis, {e_.axes[first + at], i * limits::rank + at});
    }
    return true;
  }

  constexpr void match_element(const parameter& p, shape_handle shape) {
    c_.require_element(shape, p.pattern.element);
    if (p.wants_integer) c_.require_integer_element(shape);
    if (p.element_variable < 0) return;
    shape_handle& first = elements_[p.element_variable];
    if (!first) first = shape;
    c_.common_element({first, shape});
  }

  constexpr void match_pack(int pack, shape_handle shape, int start, int count) {
    if (!packs_[pack]) {
      packs_[pack] = c_.subshape(shape, start, start + count);
      return;
    }
    for (int i = 0; i < count; ++i) c_.merge(packs_[pack][i], shape[start + i]);
  }

  constexpr void match_axis(int index, operand actual) {
    const size_syntax& size = signature_.sizes[index];
    const size_token& token = signature_.tokens[size.first];
    if (size.pinned >= 0) e_.require(relation::equal, actual, {e_.constant(size.pinned), -1});
    if (size.end - size.first == 1 && token.kind != token_kind::number) {
      if (token.kind == token_kind::unknown) return;
      const int v = static_cast<int>(token.value);
      return variables_[v].dim < 0 ? bind(v, actual) : e_.require(relation::equal, actual, variables_[v]);
    }
    if (count_unbound(size) > 0) {
      waiting_.push_back({index, actual});
    } else {
      e_.require(relation::equal, actual, evaluate(size));
    }
  }

  // An expression with one variable left to solve goes first: 4*H gives H, and I+H waits for it.
  constexpr void match_waiting() {
    while (!waiting_.empty() && !e_.failed) {
      int next = 0;
      while (next < waiting_.size() && count_unbound(signature_.sizes[waiting_[next].size]) > 1) ++next;
      if (next == waiting_.size()) next = 0;
      const waiting_axis axis = waiting_[next];
      waiting_.erase(next);
      e_.require(relation::equal, axis.actual, evaluate(signature_.sizes[axis.size]));
    }
  }

  // How many of its variables are unbound or unknown: 0, 1, or 2 for more.
  constexpr int count_unbound(const size_syntax& size) {
    int64_t first = -1;
    for (int i = size.first; i < size.end; ++i) {
      const size_token& token = signature_.tokens[i];
      if (token.kind != token_kind::name) continue;
      if (const int dim = variables_[static_cast<int>(token.value)].dim; dim >= 0 && !e_.has_unknown(e_.root(dim)))
        continue;
      if (first >= 0 && first != token.value) return 2;
      first = token.value;
    }
    return first >= 0 ? 1 : 0;
  }

  constexpr void bind(int i, operand size) {
    variables_[i] = size;
    const std::string_view name = signature_.variables[i];
    e_.variables.push_back({name.data(), 0, static_cast<int>(name.size()), size, e_.frame});
  }

  constexpr operand evaluate(const size_syntax& size) {
    const auto leaf = [this](const size_token& token) {
      if (token.kind == token_kind::name) return variable(static_cast<int>(token.value));
      return operand{token.kind == token_kind::number ? e_.constant(token.value) : e_.unknown(), -1};
    };
    return fold_size(signature_.tokens, size, leaf,
                     [this](size_op op, operand a, operand b) { return operand{e_.operate(op, a, b), -1}; });
  }

  value_operations& c_;
  engine& e_;
  const signature_view& signature_;
  buffer<operand, 8> variables_;
  buffer<shape_handle, 2> packs_;
  buffer<shape_handle, 2> elements_;  // the first input that gave each
  buffer<waiting_axis, 4> waiting_;
};

}  // namespace conform::detail
