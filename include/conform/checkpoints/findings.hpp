#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "conform/checkpoints/problems.hpp"

// Joins the problems that have one cause.
namespace CONFORM_NAMESPACE::detail {

// A name, cut at each number in it.
struct name_with_numbers {
  std::string pattern;  // with a 0 for each number, and a 1 before each digit that is text
  std::vector<int64_t> numbers;

  explicit name_with_numbers(std::string_view name) {
    pattern.reserve(name.size());
    while (!name.empty()) {
      if (const std::optional<int64_t> number = take_index(name)) {
        numbers.push_back(*number);
        pattern.push_back('0');
        continue;
      }
      // A run of digits that is no index stays text.
      do {
        if (is_digit(name[0])) pattern.push_back('1');
        pattern.push_back(name[0]);
        name.remove_prefix(1);
      } while (is_digit(pattern.back()) && !name.empty() && is_digit(name[0]));
    }
  }
};

// `7`, or `{0..3,5}`
inline std::string range_text(const std::set<int64_t>& numbers) {
  constexpr int most_runs = 8;
  if (numbers.size() == 1) return std::to_string(*numbers.begin());
  std::string out;
  int runs = 0;
  for (auto at = numbers.begin(); at != numbers.end();) {
    const int64_t first = *at;
    int64_t last = first;
    for (++at; at != numbers.end() && *at == last + 1; ++at) ++last;
    ++runs;
    if (runs == most_runs && at != numbers.end()) out += ",...";
    if (runs >= most_runs && at != numbers.end()) continue;
    out += (runs == 1 ? "{" : ",") + std::to_string(first) + (last > first ? ".." + std::to_string(last) : "");
  }
  return out + '}';
}

// `layers.{0..31}.w`, for names with one pattern, or `5 of layers.{0..1}.e.{0..3}` where that would say too much.
inline text names_text(const std::string& pattern, const std::set<std::vector<int64_t>>& names) {
  std::string out;
  double combinations = 1;
  for (std::size_t at = 0, position = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '0') {
      out += pattern[pattern[at] == '1' ? ++at : at];
      continue;
    }
    std::set<int64_t> numbers;
    for (const std::vector<int64_t>& name : names) numbers.insert(name[position]);
    out += range_text(numbers);
    combinations *= static_cast<double>(numbers.size());
    ++position;
  }
  if (combinations == static_cast<double>(names.size())) return shown_name(out);
  return text::of(names.size(), " of ", shown_name(out));
}

class finding_list {
 public:
  // Leaves out the problems that `is_covered` accepts, by position.
  static std::vector<checkpoint_finding> of(const problem_list& list, const tensor_inventory& tensors,
                                            const auto& is_covered) {
    finding_list out(list, tensors);
    for (std::size_t p = 0; p < list.problems.size(); ++p) {
      if (!is_covered(p)) out.add(p);
    }
    return out.findings();
  }

 private:
  // In the order of the report: the fault, then the pattern of a name or of a whole layer, then the rest of the cause.
  using group_key = std::tuple<int, std::string, std::size_t, std::size_t>;
  using member = std::pair<std::vector<int64_t>, std::size_t>;  // the numbers in a name, and its problem

  finding_list(const problem_list& list, const tensor_inventory& tensors) : list_(list), tensors_(tensors) {}

  void add(std::size_t p) {
    constexpr int place_of_fault[] = {2, 3, 4, 0, 1};
    const auto& [fault, name, error] = list_.problems[p];
    const problem_cause& cause = list_.causes[p];
    const int place = place_of_fault[static_cast<int>(fault)];
    if (fault == checkpoint_fault::other) return groups_[{place, {}, p, 0}].push_back({{}, p});
    const std::size_t layer = fault == checkpoint_fault::missing ? absent_layer(name) : cause.layer_length;
    name_with_numbers subject(layer > 0 ? name.substr(0, layer) + '*' : name);
    const std::size_t line = layer > 0 || !cause.line ? 0 : *cause.line + 1;
    groups_[{place, std::move(subject.pattern), line, cause.detail}].emplace_back(std::move(subject.numbers), p);
  }

  // Calls `visit` on each start of a name that ends in a digit and a dot, until it returns true.
  static std::size_t find_layer(std::string_view name, const auto& visit) {
    for (std::size_t at = 1; at < name.size(); ++at) {
      if (name[at] == '.' && is_digit(name[at - 1]) && visit(name.substr(0, at + 1))) return at + 1;
    }
    return 0;
  }

  // The length of the shortest such start that no tensor has; 0 if there is none.
  std::size_t absent_layer(std::string_view name) {
    constexpr std::size_t longest = 256;
    if (layers_.empty()) {
      layers_.emplace();
      for (const listed_tensor& tensor : tensors_) {
        find_layer(std::string_view(tensor.name).substr(0, longest),
                   [&](auto start) { return layers_.insert(start), false; });
      }
    }
    return find_layer(name.substr(0, longest), [&](std::string_view start) {
      const std::size_t before = start.find_last_not_of("0123456789", start.size() - 2);
      return (before == std::string_view::npos || start[before] == '.') && !layers_.contains(start);
    });
  }

  std::vector<checkpoint_finding> findings() {
    std::map<std::pair<int, member>, checkpoint_finding> placed;  // by fault, then by first member
    for (auto& [key, members] : groups_) {
      std::ranges::sort(members);
      placed[{std::get<0>(key), members[0]}] = join(std::get<1>(key), members);
    }
    std::vector<checkpoint_finding> out;
    out.reserve(placed.size());
    for (auto& [place, finding] : placed) out.push_back(std::move(finding));
    return out;
  }

  checkpoint_finding join(std::string pattern, const std::vector<member>& members) const {
    const checkpoint_problem& first = list_.problems[members[0].second];
    checkpoint_finding out{.fault = first.fault, .error = first.error};
    if (first.fault == checkpoint_fault::other) return out;
    out.tensors.reserve(members.size());
    bool has_one_line = true;
    for (const auto& [numbers, p] : members) {
      out.tensors.push_back(list_.problems[p].tensor);
      has_one_line = has_one_line && list_.causes[p].line == list_.causes[members[0].second].line;
    }
    if (members.size() == 1) return out;
    // Layers that have one tensor each go by its name.
    if (has_one_line) pattern = name_with_numbers(first.tensor).pattern;
    std::set<std::vector<int64_t>> names;
    for (const auto& [numbers, p] : members) {
      names.insert(has_one_line ? name_with_numbers(list_.problems[p].tensor).numbers : numbers);
    }
    const text subject = names_text(pattern, names);
    if (first.fault == checkpoint_fault::misshapen) {
      rename_subject(out.error, shown_name(first.tensor), subject);
    } else {
      out.error.note = text::of(subject, first.error.note.view().substr(shown_name(first.tensor).size()));
    }
    if (!has_one_line) out.error.hint = text::of("that is ", members.size(), " tensors");
    return out;
  }

  const problem_list& list_;
  const tensor_inventory& tensors_;
  std::map<group_key, std::vector<member>> groups_;
  std::unordered_set<std::string_view> layers_;
};

}  // namespace CONFORM_NAMESPACE::detail
