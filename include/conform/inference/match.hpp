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
        packs_(signature.pack_count, {0, 0, -1}),
        elements_(signature.element_count, {}) {}

  constexpr void match_inputs() {
    // A size option with the name of a variable gives its value.
    for (int v = e_.frames[e_.frame].first_variable; v < e_.variables.size(); ++v) {
      for (int i = 0; i < signature_.variable_count; ++i) {
        if (signature_.variables[i] == e_.name_of(e_.variables[v])) variables_[i] = e_.variables[v].bound;
      }
    }
    small_vector<int> unranked;
    const int first = e_.frames[e_.frame].first_input;
    for (int i = 0, count = e_.frames[e_.frame].input_count; i < count && !e_.failed; ++i) {
      if (!match_input(i, e_.axes[first + i], false)) unranked.push_back(i);
    }
    for (const int i : unranked) match_input(i, e_.axes[first + i], true);
    match_waiting();
  }

  // The shape that an output is declared to have, or -1 if it is left to the rule's function.
  // `earlier` holds those before it.
  constexpr int declared_output(const parameter& p, const int* earlier, bool has_function) {
    if (!p.has_pattern || (has_function && p.pattern.kind == shape_syntax::unranked)) return -1;
    if (p.same_as >= 0) return e_.add_shape(e_.shapes[earlier[p.same_as]].first, p.pattern.count, element_of(p));
    const int spread = p.pack < 0 ? 0 : packs_[p.pack].count;
    if (p.pattern.kind == shape_syntax::unranked || spread < 0) return e_.unknown_shape(-1, element_of(p));
    if (p.pattern.count + spread > limits::rank) return e_.take(c_.unknown_shape(p.pattern.count + spread));
    const int first = e_.axes.size();
    for (int axis = 0; axis <= p.pattern.count; ++axis) {
      for (int i = 0; axis == p.pattern.pack_at && i < spread; ++i) e_.axes.push_back(pack_axis(packs_[p.pack], i).dim);
      if (axis == p.pattern.count) break;
      const operand size = evaluate(signature_.sizes[p.pattern.first + axis]);
      e_.require_size(size);
      e_.axes.push_back(size.dim);
    }
    return e_.add_shape(first, p.pattern.count + spread, element_of(p));
  }

  constexpr element_type element_of(const parameter& p) const {
    return p.element_variable >= 0 ? elements_[p.element_variable].element() : p.pattern.element;
  }

  constexpr bool has_elements() const { return has_elements_; }

  constexpr operand variable(int i) {
    if (variables_[i].dim < 0) bind(i, {e_.unknown(), -1});
    return variables_[i];
  }

 private:
  struct waiting_axis {
    int size;
    operand actual;
  };

  // A run of an input's axes.
  struct pack {
    int first;  // in the table of axes
    int place;
    int count;  // -1 until it is bound
  };

  constexpr operand pack_axis(const pack& run, int i) const { return {e_.axes[run.first + i], run.place + i}; }

  // False if it is better tried again once the other inputs have told the length of its `...`.
  constexpr bool match_input(int i, int shape, bool last_try) {
    const parameter& p = signature_.input(i);
    if (!p.has_pattern || shape < 0) return true;
    if (e_.shapes[shape].element != element_type::unspecified) match_element(p, e_.shape(shape, i));
    if (p.pattern.kind == shape_syntax::unranked) return true;

    const int fixed = p.pattern.count;
    const int pack_at = p.pattern.pack_at;
    const int wanted = p.pack >= 0 ? packs_[p.pack].count : -static_cast<int>(pack_at >= 0);
    const shape_record* record = &e_.shapes[shape];
    if (wanted >= 0 ? record->rank != fixed + wanted : record->rank < fixed) {
      const shape_handle given = e_.shape(shape, i);
      const shape_handle ranked =
          wanted >= 0 ? c_.with_rank(given, fixed + wanted) : c_.with_rank_at_least(given, fixed);
      if (e_.failed || !ranked.rank()) return e_.failed || last_try;
      record = &e_.shapes[e_.structure(e_.take(ranked))];
    }
    pack rest{record->first, i * limits::rank, record->rank - fixed};
    for (int axis = 0; axis <= fixed; ++axis, ++rest.first, ++rest.place) {
      if (axis == pack_at) {
        if (p.pack >= 0) match_pack(packs_[p.pack], rest);
        rest.first += rest.count;
        rest.place += rest.count;
      }
      if (axis < fixed) match_axis(p.pattern.first + axis, {e_.axes[rest.first], rest.place});
    }
    return true;
  }

  constexpr void match_element(const parameter& p, shape_handle shape) {
    c_.require_element(shape, p.pattern.element);
    if (p.wants_integer) c_.require_integer_element(shape);
    if (p.element_variable < 0) return;
    shape_handle& first = elements_[p.element_variable];
    if (!first) first = shape;
    has_elements_ = true;
    c_.common_element({first, shape});
  }

  constexpr void match_pack(pack& bound, const pack& actual) {
    if (bound.count < 0) {
      bound = actual;
      return;
    }
    for (int i = 0; i < actual.count; ++i) e_.require(relation::equal, pack_axis(actual, i), pack_axis(bound, i));
  }

  constexpr void match_axis(int index, operand actual) {
    const int v = signature_.sizes[index].variable;
    if (v < 0) return match_expression(index, actual);
    const operand bound = variables_[v];
    return bound.dim < 0 ? bind(v, actual) : e_.require(relation::equal, actual, bound);
  }

  constexpr void match_expression(int index, operand actual) {
    const size_syntax& size = signature_.sizes[index];
    if (size.pinned >= 0) e_.require(relation::equal, actual, {e_.constant(size.pinned), -1});
    if (size.end - size.first == 1 && signature_.tokens[size.first].kind == token_kind::unknown) return;
    if (count_unbound(size) > 0) {
      waiting_.push_back({index, actual});
    } else {
      e_.require(relation::equal, actual, evaluate(size));
    }
  }

  // An expression with one variable left to solve goes first: 4*H gives H, and I+H waits for it.
  // The search for one is kept short. Taken out of order, an expression is an open condition until it can be solved.
  constexpr void match_waiting() {
    constexpr int furthest = 64;
    for (int first = 0; first < waiting_.size() && !e_.failed; ++first) {
      const int end = waiting_.size() - first > furthest ? first + furthest : waiting_.size();
      int next = first;
      while (next < end && count_unbound(signature_.sizes[waiting_[next].size]) > 1) ++next;
      if (next == end) next = first;
      const waiting_axis axis = waiting_[next];
      for (; next > first; --next) waiting_[next] = waiting_[next - 1];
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
    if (size.variable >= 0) return variable(size.variable);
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
  small_vector<operand, 8> variables_;
  small_vector<pack, 2> packs_;
  small_vector<shape_handle, 2> elements_;  // the first input that gave each
  small_vector<waiting_axis, 4> waiting_;
  bool has_elements_ = false;
};

}  // namespace conform::detail
