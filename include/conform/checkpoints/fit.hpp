#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

#include "conform/checkpoints/consensus.hpp"
#include "conform/checkpoints/roster.hpp"
#include "conform/checkpoints/stated.hpp"

namespace CONFORM_NAMESPACE::detail {

// Positions in `stated_sizes::sizes`.
using size_set = std::set<std::size_t>;

// A checkpoint against a schema and the stated sizes, without those that are `doubted`. It words nothing about tensors,
// so that several fits are cheap to compare. A `thorough` one looks harder for the fewest tensors to blame.
class checkpoint_fit {
 public:
  checkpoint_fit(const matched_names& names, const stated_sizes& stated, const size_set& doubted, bool thorough)
      : names_(names),
        schema_(names.schema()),
        // Equations may fix a count or an option, so they come before the names as well as after.
        roster_(names, implied_by(stated, doubted), stated.lists),
        groups_(group_tensors()),
        sizes_(schema_, {schema_, roster_.values(), stated.defaults, contradictions_}, groups_, thorough),
        values_(sizes_.solved().values()) {
    for (const schema_relation& bound : schema_.bounds) check_bound(bound);
    for (const std::size_t g : sizes_.misfits()) faults_[group_ids_[g]] += static_cast<double>(groups_[g].count);
    for (std::size_t line = 0; line < schema_.lines.size(); ++line) faults_.push_back(roster_.missing(line));
    faults_.push_back(static_cast<double>(contradictions_.size()));
  }
  checkpoint_fit(const checkpoint_fit&) = delete;
  checkpoint_fit& operator=(const checkpoint_fit&) = delete;

  const matched_names& names() const { return names_; }
  const tensor_roster& roster() const { return roster_; }
  const std::vector<tensor_group>& groups() const { return groups_; }  // of the tensors that are expected
  std::size_t id_of(std::size_t group) const { return group_ids_[group]; }
  const size_consensus& sizes() const { return sizes_; }
  const schema_values& values() const { return values_; }
  const std::vector<diagnostic>& contradictions() const { return contradictions_; }  // of the schema's relations

  // Names that the schema lacks aside, since no size changes those.
  double fault_count() const { return std::accumulate(faults_.begin(), faults_.end(), 0.0); }
  bool has_only_faults_of(const checkpoint_fit& other) const {
    return std::ranges::equal(faults_, other.faults_, std::less_equal());
  }

  // A shard lacks a tensor that a model has once, and has some layers or parts of layers but not others.
  bool looks_like_shard() const {
    double missing = 0;
    bool lacks_single = false;
    bool has_layers = false;
    bool is_uneven = false;
    for (std::size_t line = 0; line < schema_.lines.size(); ++line) {
      const bool is_single = schema_.lines[line].indices.empty();
      missing += roster_.missing(line);
      lacks_single = lacks_single || (is_single && roster_.missing(line) > 0);
      has_layers = has_layers || (!is_single && roster_.present(line) > 0);
      is_uneven = is_uneven || (roster_.present(line) > 0 && roster_.missing(line) > 0);
    }
    return lacks_single && missing + strays_ >= 3 && (!has_layers || is_uneven || strays_ > 0);
  }

 private:
  schema_values implied_by(const stated_sizes& stated, const size_set& doubted) const {
    schema_values values(schema_.variables.size());
    for (std::size_t s = 0; s < stated.sizes.size(); ++s) {
      if (doubted.contains(s)) continue;
      for (const std::size_t v : stated.sizes[s].variables) values[v] = stated.sizes[s].value;
    }
    std::vector<diagnostic> found_again_later;
    return schema_sizes(schema_, values, stated.defaults, found_again_later).values();
  }

  std::vector<tensor_group> group_tensors() {
    std::vector<tensor_group> all(names_.group_count());
    faults_.resize(all.size());
    for (const matched_names::entry& match : names_.known()) {
      if (const std::optional<exclusion> cause = roster_.excluded_by(match)) {
        ++faults_[match.group];
        strays_ += cause->position ? 1 : 0;
      } else if (all[match.group].count++ == 0) {
        all[match.group] = {match.line, match.tensor, 1};
        group_ids_.push_back(match.group);
      }
    }
    std::vector<tensor_group> expected;
    expected.reserve(group_ids_.size());
    for (const std::size_t id : group_ids_) expected.push_back(all[id]);
    return expected;
  }

  void check_bound(const schema_relation& bound) {
    const std::optional<int64_t> left = evaluate_formula(schema_.formulas[bound.left], values_);
    const std::optional<int64_t> right = evaluate_formula(schema_.formulas[bound.right], values_);
    if (!left || !right || bound.holds(*left, *right)) return;
    const bool is_upper = bound.kind == comparator::at_most || bound.kind == comparator::less;
    const bool is_strict = bound.kind == comparator::less || bound.kind == comparator::greater;
    int64_t limit = *right;
    const bool is_moved = is_strict && compute(size_op::add, *right, is_upper ? -1 : 1, limit);
    diagnostic error{.kind = is_upper ? error_kind::upper_bound : error_kind::lower_bound,
                     .input = sizes_.solved().words(bound.left),
                     .expected = text::of(is_moved ? limit : *right),
                     .actual = text::of(*left)};
    if (const text words = sizes_.solved().words(bound.right); words != text::of(*right)) {
      error.formula = text::of(words, !is_moved ? "" : is_upper ? "-1" : "+1");
    }
    contradictions_.push_back(error);
  }

  const matched_names& names_;
  const schema_tables& schema_;
  std::vector<diagnostic> contradictions_;
  std::vector<double> faults_;  // for each group of `names_`, then each line, then the relations
  std::vector<std::size_t> group_ids_;
  double strays_ = 0;  // tensors with an index past its count
  tensor_roster roster_;
  std::vector<tensor_group> groups_;
  size_consensus sizes_;
  schema_values values_;
};

}  // namespace CONFORM_NAMESPACE::detail
