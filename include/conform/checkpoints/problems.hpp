#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conform/checkpoints/fit.hpp"
#include "conform/checkpoints/report.hpp"
#include "conform/support/nearest.hpp"

namespace CONFORM_NAMESPACE::detail {

// What problems share if they have one cause.
struct problem_cause {
  std::optional<std::size_t> line{};  // empty for a name that the schema lacks
  std::size_t detail = 0;             // the group of a misshapen tensor, or what excludes an unexpected one
  std::size_t layer_length = 0;       // of the start of the name, where all under that start is past a count
};

// A diagnostic has its tensor as the subject of the sentence, or else as its heading.
inline void rename_subject(diagnostic& error, const text& from, const text& to) {
  if (error.input == from) error.input = to;
  if (error.node == from) {
    error.node = to;
    error.note = text::of(replaced(error.note, text::of(from, " is "), text::of(to, " is ")));
  }
  if (error.hints_at_swap)
    error.hint = text::of(replaced(error.hint, text::of("of ", from, ' '), text::of("of ", to, ' ')));
}

// Words a fit as one problem for each tensor.
class problem_list {
 public:
  std::vector<checkpoint_problem> problems;
  std::vector<problem_cause> causes;  // for each problem
  std::optional<int64_t> parameter_count;

  problem_list(const checkpoint_fit& fit, const stated_sizes& stated)
      : fit_(fit), names_(fit.names()), schema_(names_.schema()) {
    for (const std::string& name : names_.tensors().duplicates()) {
      add(checkpoint_fault::duplicate, name, {}, " appears more than once");
    }
    for (const diagnostic& error : stated.errors) add(checkpoint_fault::other, {}, {}) = error;
    for (const diagnostic& error : fit.contradictions()) add(checkpoint_fault::other, {}, {}) = error;
    add_misshapen();
    add_missing();
    add_unexpected();
    count_parameters();
  }

 private:
  // Counts in a schema can ask for any number of tensors, so the list of missing ones ends this far past the file's.
  static constexpr std::size_t spare_missing = 10'000;
  static constexpr std::size_t most_suggestions = 32;

  diagnostic& add(checkpoint_fault fault, const std::string& tensor, problem_cause cause, const auto&... sentence) {
    const text subject = fault != checkpoint_fault::other ? shown_name(tensor) : text();
    problems.push_back({fault, tensor, plain_error(error_kind::structure, subject, sentence...)});
    causes.push_back(cause);
    return problems.back().error;
  }

  void add_misshapen() {
    std::map<std::size_t, std::pair<diagnostic, text>> explained;
    std::size_t count = 0;
    for (std::size_t i = 0; i < fit_.sizes().misfits().size(); ++i) {
      const std::size_t g = fit_.sizes().misfits()[i];
      explained[fit_.id_of(g)] = {fit_.sizes().explain(i), shown_name(fit_.groups()[g].first->name)};
      count += fit_.groups()[g].count;
    }
    problems.reserve(problems.size() + count);
    for (const matched_names::entry& match : names_.known()) {
      const auto found = explained.find(match.group);
      if (found == explained.end() || fit_.roster().excluded_by(match)) continue;
      const auto& [error, first] = found->second;
      problems.push_back({checkpoint_fault::misshapen, match.tensor->name, error});
      rename_subject(problems.back().error, first, shown_name(match.tensor->name));
      causes.push_back({match.line, match.group});
    }
  }

  void add_missing() {
    const std::size_t most = names_.tensors().size() + spare_missing;
    std::vector<std::pair<name_match, std::string>> missing;
    bool is_cut = false;
    fit_.roster().each_missing([&](const std::string& name, const name_match& match) {
      is_cut = missing.size() == most;
      if (!is_cut) missing.emplace_back(match, name);
      return !is_cut;
    });
    std::ranges::sort(missing, [](const auto& a, const auto& b) {
      const name_indices& first = a.first.indices;
      const name_indices& second = b.first.indices;
      return std::ranges::equal(first, second) ? a.first.line < b.first.line
                                               : std::ranges::lexicographical_compare(first, second);
    });
    problems.reserve(problems.size() + missing.size());
    std::map<std::size_t, text> shapes;
    for (const auto& [match, name] : missing) {
      const auto [shape, is_new] = shapes.try_emplace(match.line);
      if (is_new) shape->second = fit_.sizes().expected_shapes(match.line);
      text& hint = add(checkpoint_fault::missing, name, {match.line}, " is missing").hint;
      hint = text::of(shape->second, " would fit");
      if (const auto flag = schema_.lines[match.line].copy_flag; flag && fit_.values()[*flag]) {
        hint.append("; it may be left out only with ", key_of(*flag));
      }
      if (missing_.size() < most_suggestions) missing_.emplace_back(name, shape->second);
    }
    if (is_cut) add(checkpoint_fault::other, {}, {}, "more tensors are missing than the ", most, " listed");
  }

  const std::string& key_of(std::size_t variable) const {
    const auto setting = std::ranges::find(schema_.settings, variable, &schema_setting::variable);
    return setting != schema_.settings.end() ? setting->queries[0].key : schema_.variables[variable].name;
  }

  // In the file's order, which both lists of names keep.
  void add_unexpected() {
    auto unknown = names_.unknown().begin();
    for (const matched_names::entry& match : names_.known()) {
      while (unknown != names_.unknown().end() && *unknown < match.tensor) add_unexpected(**unknown++, {});
      if (const std::optional<exclusion> cause = fit_.roster().excluded_by(match)) add_excluded(match, *cause);
    }
    while (unknown != names_.unknown().end()) add_unexpected(**unknown++, {});
  }

  diagnostic& add_unexpected(const listed_tensor& tensor, problem_cause cause) {
    diagnostic& error = add(checkpoint_fault::unexpected, tensor.name, cause, " is unexpected");
    if (++unexpected_ <= most_suggestions) error.hint = suggestion(tensor);
    return error;
  }

  void add_excluded(const matched_names::entry& match, const exclusion& cause) {
    const std::size_t layer = cause.position ? length_through(match, *cause.position) : 0;
    diagnostic& error = add_unexpected(*match.tensor, {match.line, 2 * cause.variable + (cause.clause ? 1 : 0), layer});
    if (cause.clause != nullptr) {
      error.note.append(cause.clause->wanted ? " unless " : " where ", schema_.ranges[cause.clause->range].words);
    } else if (const std::optional<int64_t> value = fit_.roster().values()[cause.variable]) {
      error.origins.push_back({std::string_view(schema_.variables[cause.variable].name), text::of(*value), {}, 0});
    }
  }

  // The length of a name up to the dot after one of its indices; 0 if no dot follows.
  std::size_t length_through(const matched_names::entry& match, int position) const {
    const auto spellings = std::ranges::equal_range(schema_.spellings, match.line, {}, &schema_spelling::line);
    const auto s = std::ranges::find_if(spellings, [&](const auto& each) { return names_.is_chosen(each); });
    std::size_t length = names_.prefix().size();
    for (int i = 0; i <= position; ++i) {
      length += s->pieces[static_cast<std::size_t>(i)].size() + std::to_string(match.indices[i]).size();
    }
    return match.tensor->name[length] == '.' ? length + 1 : 0;
  }

  text suggestion(const listed_tensor& tensor) const {
    const text shape = tensor.shape.with_element(element_type::unspecified).to_text();
    std::vector<std::string_view> candidates;
    for (const auto& [name, expected] : missing_) {
      if (expected.contains(shape)) candidates.emplace_back(name);
    }
    const std::string_view meant = nearest(tensor.name, candidates);
    return meant.empty() ? text() : text::of("it would fit as ", shown_name(meant));
  }

  void count_parameters() {
    int64_t total = 0;
    for (const auto& [line, first, tensors] : fit_.groups()) {
      if (!fit_.roster().is_counted(schema_.lines[line])) continue;
      const std::optional<int64_t> count = times_elements(as_size(tensors), first->shape);
      if (count && compute(size_op::add, total, *count, total)) continue;
      if (problems.empty() && first->shape.is_fully_known()) {
        add(checkpoint_fault::misshapen, first->name, {line}, " makes the parameter count overflow 64 bits").kind =
            error_kind::overflow;
      }
      return;
    }
    parameter_count = total;
  }

  const checkpoint_fit& fit_;
  const matched_names& names_;
  const schema_tables& schema_;
  std::vector<std::pair<std::string, text>> missing_;  // the first few, with their shapes
  std::size_t unexpected_ = 0;
};

}  // namespace CONFORM_NAMESPACE::detail
