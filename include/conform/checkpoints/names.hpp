#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conform/checkpoints/inventory.hpp"
#include "conform/checkpoints/parser.hpp"

namespace conform::detail {

// A value for each variable of a schema that has one.
using schema_values = std::vector<std::optional<int64_t>>;

// Matches names to the lines of a schema. The prefix, each choice, each count and each option goes to the majority.
class name_matcher {
 public:
  struct match {
    std::size_t line;
    name_indices indices;
  };

  // Counts and options that `given` lacks are decided here.
  name_matcher(const schema_tables& schema, const tensor_inventory& tensors, schema_values given)
      : schema_(schema), values_(std::move(given)), sides_(schema.choices.size()) {
    if (schema.any_prefix) choose_prefix(tensors);
    choose_sides(tensors);
    matches_.reserve(tensors.size());
    for (const listed_tensor& tensor : tensors) matches_.push_back(find(tensor.name));
    choose_counts();
    choose_options();
  }

  const std::string& prefix() const { return prefix_; }
  const schema_values& values() const { return values_; }
  const std::optional<match>& match_of(std::size_t tensor) const { return matches_[tensor]; }
  std::size_t matched() const {
    return static_cast<std::size_t>(std::ranges::count_if(matches_, [](const auto& m) { return m.has_value(); }));
  }

  // The count or option that leaves out a tensor whose name matches.
  std::optional<std::size_t> excluded_by(const match& m) const {
    const schema_line& line = schema_.lines[m.line];
    auto count = line.indices.begin();
    for (const int64_t index : m.indices) {
      if (index >= *values_[*count]) return *count;
      ++count;
    }
    const auto off = std::ranges::find_if(line.options, [&](std::size_t v) { return values_[v] == 0; });
    return off != line.options.end() ? std::optional(*off) : std::nullopt;
  }

  // Calls `visit(name, match)` on each tensor that must be among `tensors` and is not, until it returns false.
  void each_missing(const tensor_inventory& tensors, const auto& visit) const {
    const std::vector<double> present = present_per_line();
    for (const schema_spelling& s : schema_.spellings) {
      const schema_line& line = schema_.lines[s.line];
      if (present[s.line] == index_combinations(line)) continue;
      match m{s.line, name_indices(static_cast<int>(line.indices.size()), 0)};
      if (line.optional || !is_chosen(s) || excluded_by(m)) continue;
      do {
        const std::string name = prefix_ + s.with(m.indices);
        if (tensors.contains(name)) continue;
        if (const auto owner = find(name); owner && owner->line == s.line && !visit(name, m)) return;
      } while (advance(m.indices, line));
    }
  }

 private:
  // Calls `visit(spelling, indices)` on each spelling that fits, those without indices first.
  void each_spelling(std::string_view name, const auto& visit) const {
    if (name.size() > schema_.longest_name) return;
    if (const auto found = schema_.plain.find(std::string(name)); found != schema_.plain.end()) {
      for (const std::size_t s : found->second) visit(schema_.spellings[s], name_indices());
    }
    if (const auto found = schema_.indexed.find(name_skeleton(name)); found != schema_.indexed.end()) {
      for (const std::size_t s : found->second) {
        if (const auto indices = indices_in(name, schema_.spellings[s])) visit(schema_.spellings[s], *indices);
      }
    }
  }

  static std::optional<name_indices> indices_in(std::string_view name, const schema_spelling& s) {
    name_indices indices;
    for (const std::string& piece : s.pieces) {
      if (!name.starts_with(piece)) return std::nullopt;
      name.remove_prefix(piece.size());
      if (&piece == &s.pieces.back()) break;
      const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(name, is_digit) - name.begin());
      if (digits == 0 || digits > schema_parser::index_digits || (digits > 1 && name[0] == '0')) return std::nullopt;
      indices.push_back(scanner(name.substr(0, digits), "an index").number());
      name.remove_prefix(digits);
    }
    return name.empty() ? std::optional(indices) : std::nullopt;
  }

  bool is_chosen(const schema_spelling& s) const {
    return std::ranges::all_of(s.picks, [&](schema_pick pick) { return sides_[pick.choice] == pick.side; });
  }

  std::optional<match> find(std::string_view name) const {
    std::optional<match> first;
    if (!name.starts_with(prefix_)) return first;
    each_spelling(name.substr(prefix_.size()), [&](const schema_spelling& s, const name_indices& indices) {
      if (!first && is_chosen(s)) first = {s.line, indices};
    });
    return first;
  }

  bool advance(name_indices& indices, const schema_line& line) const {
    for (int i = indices.size(); i-- > 0; indices[i] = 0) {
      if (++indices[i] < *values_[line.indices[static_cast<std::size_t>(i)]]) return true;
    }
    return false;
  }

  // A tie goes to the first in order, and so to the shorter of two where one starts the other.
  void choose_prefix(const tensor_inventory& tensors) {
    std::map<std::string_view, std::size_t> votes{{"", 0}};
    for (const listed_tensor& tensor : tensors) {
      const std::string_view name = tensor.name;
      for (std::size_t start = 0; start < name.size(); start = std::min(name.find('.', start), name.size()) + 1) {
        bool fits = false;
        each_spelling(name.substr(start), [&](const auto&...) { fits = true; });
        if (fits) ++votes[name.substr(0, start)];
      }
    }
    prefix_ = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  void choose_sides(const tensor_inventory& tensors) {
    if (sides_.empty()) return;
    std::vector<std::vector<std::size_t>> votes(schema_.choices.begin(), schema_.choices.end());
    for (const listed_tensor& tensor : tensors) {
      if (!tensor.name.starts_with(prefix_)) continue;
      each_spelling(std::string_view(tensor.name).substr(prefix_.size()), [&](const schema_spelling& s, const auto&) {
        for (const schema_pick pick : s.picks) ++votes[pick.choice][pick.side];
      });
    }
    for (std::size_t i = 0; i < votes.size(); ++i) {
      sides_[i] = static_cast<std::size_t>(std::ranges::max_element(votes[i]) - votes[i].begin());
    }
  }

  // The last layer is the last that is at least half as full as the fullest and not far beyond the rest.
  // So a gap reads as missing layers, and a stray index as an unexpected tensor.
  void choose_counts() {
    std::vector<std::vector<int64_t>> seen(values_.size());
    for (const std::optional<match>& m : matches_) {
      if (!m) continue;
      auto count = schema_.lines[m->line].indices.begin();
      for (const int64_t index : m->indices) seen[*count++].push_back(index);
    }
    const std::vector<std::size_t> least = least_per_index();
    for (std::size_t v = 0; v < values_.size(); ++v) {
      if (schema_.variables[v].role != schema_variable::count || values_[v]) continue;
      std::ranges::sort(seen[v]);
      std::size_t fullest = 0;
      int64_t layers = 0;
      each_run(seen[v], [&](int64_t, std::size_t tensors) {
        fullest = std::max(fullest, tensors);
        ++layers;
      });
      values_[v] = 1;
      each_run(seen[v], [&](int64_t index, std::size_t tensors) {
        const bool is_near = index / 4 <= layers;
        if (is_near && (2 * tensors >= fullest || tensors >= least[v])) values_[v] = index + 1;
      });
    }
  }

  // Calls `visit(index, length)` on each run of equal indices.
  static void each_run(const std::vector<int64_t>& indices, const auto& visit) {
    for (std::size_t start = 0, end = 0; start < indices.size(); start = end) {
      while (end < indices.size() && indices[end] == indices[start]) ++end;
      visit(indices[start], end - start);
    }
  }

  // How many lines each value of an index needs. A layer that has as many tensors is no stray, however full others are.
  std::vector<std::size_t> least_per_index() const {
    std::vector<std::size_t> least(values_.size());
    for (const schema_line& line : schema_.lines) {
      for (const std::size_t v : line.indices) least[v] += line.optional || !line.options.empty() ? 0U : 1U;
    }
    return least;
  }

  // An option is on if at least half of the tensors that it asks for are there.
  void choose_options() {
    const std::vector<double> present = present_per_line();
    const std::vector<double> wanted = tensors_per_line();
    std::vector<std::vector<std::size_t>> lines_of(values_.size());
    for (std::size_t line = 0; line < present.size(); ++line) {
      for (const std::size_t v : schema_.lines[line].options) lines_of[v].push_back(line);
    }
    std::vector<std::size_t> open;
    for (std::size_t v = 0; v < values_.size(); ++v) {
      if (lines_of[v].empty() || values_[v]) continue;
      values_[v] = std::ranges::any_of(lines_of[v], [&](std::size_t line) { return present[line] > 0; });
      open.push_back(v);
    }
    for (const std::size_t v : open) {
      double margin = 0;
      for (const std::size_t line : lines_of[v]) {
        if (excluded_by({line, {}})) continue;
        margin += 2 * present[line] - (schema_.lines[line].optional ? present[line] : wanted[line]);
      }
      if (margin < 0) values_[v] = 0;
    }
  }

  std::vector<double> present_per_line() const {
    std::vector<double> present(schema_.lines.size());
    for (const std::optional<match>& m : matches_) {
      if (m && !excluded_by(*m)) ++present[m->line];
    }
    return present;
  }

  // This is only compared, and may be far beyond 2^63.
  double index_combinations(const schema_line& line) const {
    double product = 1;
    for (const std::size_t v : line.indices) product *= static_cast<double>(*values_[v]);
    return product;
  }

  // Less those that have a line of their own.
  std::vector<double> tensors_per_line() const {
    std::vector<double> counts;
    counts.reserve(schema_.lines.size());
    for (const schema_line& line : schema_.lines) counts.push_back(index_combinations(line));
    for (const auto& [name, spellings] : schema_.plain) {
      if (!is_chosen(schema_.spellings[spellings[0]])) continue;
      each_spelling(name, [&](const schema_spelling& s, const name_indices& indices) {
        if (!indices.empty() && is_chosen(s)) --counts[s.line];
      });
    }
    return counts;
  }

  const schema_tables& schema_;
  schema_values values_;
  std::vector<std::size_t> sides_;
  std::string prefix_;
  std::vector<std::optional<match>> matches_;
};

}  // namespace conform::detail
