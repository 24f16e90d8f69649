#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conform/checkpoints/inventory.hpp"
#include "conform/inference/context.hpp"

namespace conform::detail {

// The formulas of a schema as messages quote them: in normal form, with the options put in.
class formula_texts {
 public:
  struct entry {
    text words;
    std::vector<std::size_t> variables;  // that are left in it
  };

  formula_texts(const schema_tables& schema, const schema_values& values) {
    for (const schema_formula& formula : schema.formulas) {
      context c;
      entry& e = entries_.emplace_back();
      e.words = evaluate(c, formula, [&](std::size_t v) {
                  const schema_variable& variable = schema.variables[v];
                  const bool is_decided = variable.is_boolean() && values[v];
                  return is_decided ? c.make_dim(*values[v]) : c.parse_dim(variable.name);
                }).to_text();
      for (scanner in(e.words, "a formula"); !in.done();) {
        const std::string name(in.name());
        if (name.empty()) in.advance();
        if (const auto v = schema.variable_named.find(name); v != schema.variable_named.end()) {
          e.variables.push_back(v->second);
        }
      }
    }
  }

  const entry& operator[](std::size_t formula) const { return entries_[formula]; }

  static dim_handle evaluate(context& c, const schema_formula& formula, const auto& variable) {
    const auto leaf = [&](const size_token& token) -> dim_handle {
      if (token.kind == token_kind::name) return variable(static_cast<std::size_t>(token.value));
      return token.kind == token_kind::number ? c.make_dim(token.value) : c.unknown_dim();
    };
    size_syntax whole{};
    whole.end = static_cast<int>(formula.size());
    return fold_size(formula.data(), whole, leaf,
                     [](size_op op, dim_handle a, dim_handle b) { return operate(op, a, b); });
  }

 private:
  std::vector<entry> entries_;
};

// A number, and the axis that gave it, if one did.
struct sourced_size {
  int64_t value;
  const listed_tensor* tensor = nullptr;
  int axis = 0;
};

// What the tensors accepted so far say about the sizes of a schema.
struct size_knowledge {
  struct open_axis {
    std::size_t formula;
    sourced_size size;
  };

  size_knowledge(std::vector<schema_relation> open, const schema_values& given) : equations(std::move(open)) {
    for (const std::optional<int64_t>& value : given) {
      values.push_back(value ? std::optional(sourced_size{*value}) : std::nullopt);
    }
  }

  std::vector<std::optional<sourced_size>> values;
  std::vector<open_axis> open_axes;        // such as A*B = 12, until more is facts
  std::vector<schema_relation> equations;  // that are still open
};

// Tries one tensor against what is known. Each trial has a context of its own, so a misfit leaves no trace.
class size_trial {
 public:
  size_trial(const schema_tables& schema, const formula_texts& texts, const size_knowledge& facts)
      : schema_(schema), texts_(texts), facts_(facts) {}

  result<void> fit(const schema_shape& line, const listed_tensor& tensor) {
    const std::optional<int> rank = tensor.shape.rank();
    const element_type element = tensor.shape.element();
    const shape_handle outline = rank ? c_.unknown_shape(*rank, element) : c_.unknown_shape(element);
    if (line.ranked) c_.with_rank(outline, std::ssize(line.axes));
    c_.require_element(outline, line.element);
    if (c_.failed()) return about(tensor, c_.status().error(), {}, true);
    for (int axis = 0; axis < rank.value_or(0); ++axis) {
      if (!tensor.shape[axis]) continue;
      c_.require_at_least(*tensor.shape[axis], 0);
      if (c_.failed()) return about(tensor, c_.status().error(), axis, true);
      if (!line.ranked) continue;
      const result<void> status =
          fit_axis(line.axes[static_cast<std::size_t>(axis)], {*tensor.shape[axis], &tensor, axis});
      if (!status) return status;
    }
    if (learnt_.empty() && opened_.empty()) return {};
    const result<void> status = fit_open_conditions();
    if (status) return {};
    return about(tensor, status.error(), {}, false);
  }

  result<void> fit_open_conditions() {
    for (const auto& [formula, size] : facts_.open_axes) {
      c_.merge(evaluate(formula), size.value);
      if (!c_.failed()) continue;
      const text name = text::of(shown_name(size.tensor->name), " axis ", size.axis);
      return explain(formula, name, size.value);
    }
    for (const auto [left, right, kind] : facts_.equations) {
      const dim_handle size = evaluate(left);
      const std::optional<int64_t> value = size.value();
      c_.merge(evaluate(right), size);
      if (!c_.failed()) continue;
      diagnostic error = explain(right, texts_[left].words, value);
      add_origins(error, left);
      return error;
    }
    note_learnt(nullptr, 0);
    return {};
  }

  // After a trial that succeeded. `facts` is the knowledge that it began with.
  void commit(size_knowledge& facts) const {
    if (learnt_.empty() && opened_.empty()) return;
    for (const auto& [v, size] : learnt_) facts.values[v] = size;
    facts.open_axes.insert(facts.open_axes.end(), opened_.begin(), opened_.end());
    std::erase_if(facts.open_axes, [&](const auto& axis) { return is_settled(axis.formula); });
    std::erase_if(facts.equations, [&](schema_relation e) { return is_settled(e.left) && is_settled(e.right); });
  }

  // With a formula for each size that is not known.
  text expected_shape(const schema_shape& line) {
    return shape_text(line.element, line.ranked ? static_cast<int>(line.axes.size()) : -1, [&](int axis) {
      const std::size_t formula = line.axes[static_cast<std::size_t>(axis)];
      const std::optional<int64_t> size = evaluate(formula).value();
      return size ? text::of(*size) : texts_[formula].words;
    });
  }

 private:
  result<void> fit_axis(std::size_t formula, sourced_size size) {
    const dim_handle expected = evaluate(formula);
    const size_knowledge::open_axis* const same = open_like(formula);
    if (same != nullptr) c_.merge(same->size.value, size.value);
    c_.merge(expected, size.value);
    if (c_.failed()) {
      diagnostic error = explain(formula, {}, size.value);
      if (same != nullptr) error.origins.push_back(origin(texts_[formula].words, same->size));
      const bool is_subject = error.input.empty();
      return about(*size.tensor, error, size.axis, is_subject);
    }
    note_learnt(size.tensor, size.axis);
    if (same == nullptr && !is_settled(formula)) opened_.push_back({formula, size});
    return {};
  }

  const size_knowledge::open_axis* open_like(std::size_t formula) const {
    for (const auto* axes : {&facts_.open_axes, &opened_}) {
      for (const size_knowledge::open_axis& axis : *axes) {
        if (texts_[axis.formula].words == texts_[formula].words) return &axis;
      }
    }
    return nullptr;
  }

  dim_handle evaluate(std::size_t formula) {
    return formula_texts::evaluate(c_, schema_.formulas[formula], [&](std::size_t v) {
      if (facts_.values[v]) return c_.make_dim(facts_.values[v]->value);
      const auto [entry, is_new] = unknowns_.try_emplace(v);
      if (is_new) entry->second = c_.unknown_dim();
      return entry->second;
    });
  }

  void note_learnt(const listed_tensor* tensor, int axis) {
    for (const auto& [v, handle] : unknowns_) {
      if (const std::optional<int64_t> value = handle.value())
        learnt_.try_emplace(v, sourced_size{*value, tensor, axis});
    }
  }

  std::optional<sourced_size> value_of(std::size_t v) const {
    const auto found = learnt_.find(v);
    return found != learnt_.end() ? found->second : facts_.values[v];
  }

  bool is_settled(std::size_t formula) const {
    return std::ranges::all_of(texts_[formula].variables, [&](std::size_t v) { return value_of(v).has_value(); });
  }

  // The context's failure to equate `formula` with `value`, in the schema's names. `subject` is what has that value.
  diagnostic explain(std::size_t formula, const text& subject, std::optional<int64_t> value) const {
    diagnostic error = c_.status().error();
    const text& words = texts_[formula].words;
    const bool is_about_value = value && error.actual == text::of(*value);
    if (is_about_value) error.input = subject;
    if (!is_about_value && error.input.empty()) error.input = "a size";
    error.origins = {};
    error.formula = {};
    if (is_about_value && error.kind == error_kind::size) {
      if (words != error.expected) error.formula = words;
      error.note = {};
    } else if (is_about_value) {
      error.note = text::of("it must equal ", words);
    } else {
      error.note.append(error.note.empty() ? "" : "; ", "the schema asks for ", words);
    }
    add_origins(error, formula);
    return error;
  }

  void add_origins(diagnostic& error, std::size_t formula) const {
    for (const std::size_t v : texts_[formula].variables) {
      const std::string& name = schema_.variables[v].name;
      const std::optional<sourced_size> size = value_of(v);
      const bool is_told = std::ranges::any_of(error.origins, [&](const size_origin& o) { return o.variable == name; });
      if (size && !is_told && (size->tensor != nullptr || texts_[formula].words != name)) {
        error.origins.push_back(origin(name, *size));
      }
    }
  }

  static size_origin origin(std::string_view name, const sourced_size& size) {
    return {name, text::of(size.value), size.tensor != nullptr ? shown_name(size.tensor->name) : text(), size.axis};
  }

  // Makes the tensor the subject of the sentence, or else its heading.
  static diagnostic about(const listed_tensor& tensor, diagnostic error, std::optional<int> axis, bool is_subject) {
    if (is_subject && !error.expected.empty()) {
      error.input = shown_name(tensor.name);
      error.axis = axis;
      error.shape = tensor.shape.to_text();
    } else {
      error.node = shown_name(tensor.name);
    }
    return error;
  }

  const schema_tables& schema_;
  const formula_texts& texts_;
  const size_knowledge& facts_;
  context c_;
  std::map<std::size_t, dim_handle> unknowns_;
  std::map<std::size_t, sourced_size> learnt_;
  std::vector<size_knowledge::open_axis> opened_;
};

}  // namespace conform::detail
