#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conform/checkpoints/consensus.hpp"
#include "conform/checkpoints/report.hpp"
#include "conform/support/nearest.hpp"

namespace conform::detail {

// Puts names and sizes together into a report.
class checkpoint_checker {
 public:
  checkpoint_checker(const schema_tables& schema, const tensor_inventory& tensors)
      : schema_(schema), tensors_(tensors), in_use_(schema.variables.size()) {
    for (const std::string& name : tensors.duplicates())
      add(checkpoint_fault::duplicate, name, " appears more than once");
  }

  checkpoint_report check(const std::vector<checkpoint_size>& given) && {
    // Equations may fix a count or an option, so they come before the names as well as after.
    const schema_values stated = read_given(given);
    schema_values implied;
    for (const auto& size : solve_equations(formula_texts(schema_, stated), stated, false).values) {
      implied.push_back(size ? std::optional(size->value) : std::nullopt);
    }
    const name_matcher names(schema_, tensors_, implied);
    const formula_texts texts(schema_, names.values());
    const std::vector<tensor_group> groups = group(names);
    const size_consensus sizes(schema_, texts, solve_equations(texts, names.values(), true), groups);

    report_.prefix = names.prefix();
    add_misshapen(groups, sizes);
    add_missing(names, texts, sizes.facts());
    add_unexpected(names);
    count_parameters(groups);
    for (const tensor_group& g : groups) use(texts, schema_.lines[g.line].axes);
    for (const auto [left, right] : schema_.equations) use(texts, {left, right});
    list_variables(sizes.facts());
    return std::move(report_);
  }

 private:
  // Counts in a schema can ask for any number of tensors, so the list of missing ones ends this far past the file's.
  static constexpr std::size_t spare_missing = 10'000;
  static constexpr std::size_t most_suggestions = 32;

  diagnostic& add(checkpoint_fault fault, const std::string& tensor, const auto&... sentence) {
    const text subject = fault != checkpoint_fault::other ? shown_name(tensor) : text();
    report_.problems.push_back(
        {fault, tensor, {.kind = error_kind::structure, .note = text::of(subject, sentence...)}});
    return report_.problems.back().error;
  }

  schema_values read_given(const std::vector<checkpoint_size>& given) {
    schema_values values(schema_.variables.size());
    for (const auto& [name, value] : given) {
      const auto found = schema_.variable_named.find(name);
      if (found == schema_.variable_named.end()) {
        std::vector<std::string_view> names;
        names.reserve(schema_.variables.size());
        for (const schema_variable& v : schema_.variables) names.emplace_back(v.name);
        diagnostic& error = add(checkpoint_fault::other, {}, "the schema has no size named ", shown_name(name));
        if (const std::string_view meant = nearest(name, names); !meant.empty())
          error.hint = text::of("it has ", meant);
        continue;
      }
      context c;
      c.require_at_least(value, 0);
      if (schema_.variables[found->second].role == schema_variable::option) c.require_at_most(value, 1);
      c.merge(values[found->second].value_or(value), value, "it is given twice");
      if (c.failed()) {
        (add(checkpoint_fault::other, {}) = c.status().error()).input = std::string_view(name);
      } else {
        values[found->second] = value;
      }
    }
    return values;
  }

  size_knowledge solve_equations(const formula_texts& texts, const schema_values& values, bool report) {
    size_knowledge facts(schema_, values);
    size_trial trial(schema_, texts, facts);
    if (const result<void> status = trial.fit_open_conditions()) {
      trial.commit(facts);
    } else {
      if (report) add(checkpoint_fault::other, {}) = status.error();
      facts.equations.clear();
    }
    return facts;
  }

  std::vector<tensor_group> group(const name_matcher& names) const {
    std::vector<tensor_group> groups;
    std::map<std::pair<std::size_t, const any_shape*>, std::size_t> index;
    for (std::size_t t = 0; t < tensors_.size(); ++t) {
      const auto& match = names.match_of(t);
      if (!match || names.excluded_by(*match)) continue;
      const auto [entry, is_new] = index.try_emplace({match->line, &tensors_[t].shape}, groups.size());
      if (is_new) groups.push_back({match->line, {}});
      groups[entry->second].tensors.push_back(&tensors_[t]);
    }
    return groups;
  }

  void add_misshapen(const std::vector<tensor_group>& groups, const size_consensus& sizes) {
    std::map<const listed_tensor*, std::size_t> in_file_order;
    for (const std::size_t g : sizes.misfits()) {
      for (const listed_tensor* tensor : groups[g].tensors) in_file_order[tensor] = g;
    }
    for (const auto& [tensor, g] : in_file_order) {
      report_.problems.push_back({checkpoint_fault::misshapen, tensor->name, sizes.explain(g, *tensor)});
    }
  }

  void add_missing(const name_matcher& names, const formula_texts& texts, const size_knowledge& facts) {
    std::multimap<std::vector<int64_t>, std::pair<std::string, std::size_t>> by_layer;
    bool is_cut = false;
    names.each_missing(tensors_, [&](const std::string& name, const name_matcher::match& match) {
      is_cut = by_layer.size() == tensors_.size() + spare_missing;
      if (!is_cut) by_layer.insert({{match.indices.begin(), match.indices.end()}, {name, match.line}});
      return !is_cut;
    });
    for (const auto& [indices, tensor] : by_layer) {
      const schema_line& line = schema_.lines[tensor.second];
      const text shape = size_trial(schema_, texts, facts).expected_shape(line);
      add(checkpoint_fault::missing, tensor.first, " is missing").hint = text::of(shape, " would fit");
      use(texts, line.axes);
      if (missing_.size() < most_suggestions) missing_.emplace_back(tensor.first, shape);
    }
    if (is_cut) add(checkpoint_fault::other, {}, "more tensors are missing than the ", by_layer.size(), " listed");
  }

  void add_unexpected(const name_matcher& names) {
    std::size_t count = 0;
    for (std::size_t t = 0; t < tensors_.size(); ++t) {
      const auto& match = names.match_of(t);
      const std::optional<std::size_t> cause = match ? names.excluded_by(*match) : std::nullopt;
      if (match && !cause) continue;
      diagnostic& error = add(checkpoint_fault::unexpected, tensors_[t].name, " is unexpected");
      if (cause)
        error.origins.push_back(
            {std::string_view(schema_.variables[*cause].name), text::of(*names.values()[*cause]), {}, 0});
      if (++count <= most_suggestions) error.hint = suggestion(tensors_[t]);
    }
  }

  text suggestion(const listed_tensor& tensor) const {
    const text shape = tensor.shape.with_element(element_type::unspecified).to_text();
    std::vector<std::string_view> candidates;
    for (const auto& [name, expected] : missing_) {
      if (expected.view().ends_with(shape.view())) candidates.emplace_back(name);
    }
    const std::string_view meant = nearest(tensor.name, candidates);
    return meant.empty() ? text() : text::of("it would fit as ", shown_name(meant));
  }

  void count_parameters(const std::vector<tensor_group>& groups) {
    int64_t total = 0;
    for (const auto& [line, tensors] : groups) {
      if (schema_.lines[line].is_buffer) continue;
      const std::optional<int64_t> count = times_elements(std::ssize(tensors), tensors[0]->shape);
      if (count && compute(size_op::add, total, *count, total)) continue;
      if (report_.fits() && tensors[0]->shape.is_fully_known()) {
        add(checkpoint_fault::misshapen, tensors[0]->name, " makes the parameter count overflow 64 bits").kind =
            error_kind::overflow;
      }
      return;
    }
    report_.parameter_count = total;
  }

  // A size that only absent optional tensors have is not part of this model.
  void use(const formula_texts& texts, const std::vector<std::size_t>& formulas) {
    for (const std::size_t formula : formulas) {
      for (const std::size_t v : texts[formula].variables) in_use_[v] = true;
    }
  }

  void list_variables(const size_knowledge& facts) {
    for (std::size_t v = 0; v < in_use_.size(); ++v) {
      const auto& [name, role] = schema_.variables[v];
      if (role == schema_variable::option) {
        (facts.values[v]->value != 0 ? report_.with : report_.without).push_back(name);
      } else if (facts.values[v]) {
        report_.sizes.push_back({name, facts.values[v]->value});
      } else if (in_use_[v]) {
        report_.undetermined.push_back(name);
      }
    }
  }

  const schema_tables& schema_;
  const tensor_inventory& tensors_;
  std::vector<std::pair<std::string, text>> missing_;  // the first few, with their shapes
  std::vector<bool> in_use_;
  checkpoint_report report_;
};

// Without its only tensor an option is off, and the tensors that its sizes reach are blamed instead. So say that too.
inline void suggest_options(const schema_tables& schema, const tensor_inventory& tensors,
                            const std::vector<checkpoint_size>& given, checkpoint_report& report) {
  constexpr std::size_t most_problems = 4;
  if (report.fits() || report.problems.size() > most_problems) return;
  checkpoint_problem& first = report.problems[0];
  if (first.fault != checkpoint_fault::misshapen || !first.error.hint.empty()) return;
  for (const std::string& option : report.without) {
    const auto names_option = [&](const size_token& token) {
      return token.kind == token_kind::name && schema.variables[static_cast<std::size_t>(token.value)].name == option;
    };
    const auto has_option = [&](const schema_formula& f) { return std::ranges::any_of(f, names_option); };
    if (std::ranges::none_of(schema.formulas, has_option)) continue;
    std::vector<checkpoint_size> with_option = given;
    with_option.push_back({option, 1});
    const std::vector<checkpoint_problem> left = checkpoint_checker(schema, tensors).check(with_option).problems;
    if (left.size() == 1 && left[0].fault == checkpoint_fault::missing) {
      first.error.hint = text::of("it would fit with ", option, ", but ", left[0].error.note);
    }
  }
}

}  // namespace conform::detail
