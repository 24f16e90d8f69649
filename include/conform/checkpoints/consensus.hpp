#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "conform/checkpoints/sizes.hpp"

namespace conform::detail {

// Tensors of one line that have one shape, and so stand or fall together.
struct tensor_group {
  std::size_t line;
  const listed_tensor* first;
  std::size_t count;
};

// Finds the sizes that most tensors agree on. Groups are accepted in order of how usual their sizes are; then each of
// the first misfits gets to go first, in case that leaves fewer tensors to blame.
class size_consensus {
 public:
  size_consensus(const schema_tables& schema, const formula_texts& texts, const size_knowledge& start,
                 const std::vector<tensor_group>& groups, bool with_challenges)
      : schema_(schema), texts_(texts), groups_(groups), best_{start, {}, 0}, contested_(groups.size()) {
    const std::vector<std::size_t> order = by_support();
    best_ = accept_in_order(start, order);
    std::vector<std::size_t> challengers = best_.misfits;
    challengers.resize(with_challenges ? std::min(challengers.size(), most_challenges) : 0);
    for (const std::size_t challenger : challengers) {
      if (groups.size() > most_groups_to_challenge) break;
      std::vector<std::size_t> other = order;
      std::erase(other, challenger);
      other.insert(other.begin(), challenger);
      outcome tried = accept_in_order(start, other);
      if (tried.cost < best_.cost) {
        best_ = std::move(tried);
        contested_.assign(groups.size(), false);
      } else if (tried.cost == best_.cost) {
        for (const std::size_t g : best_.misfits) {
          if (std::ranges::count(tried.misfits, g) == 0) contested_[g] = true;
        }
      }
    }
  }

  const size_knowledge& facts() const { return best_.facts; }
  const std::vector<std::size_t>& misfits() const { return best_.misfits; }

  // Why the first tensor of one of `misfits()` does not fit.
  diagnostic explain(std::size_t group) const {
    const listed_tensor& tensor = *groups_[group].first;
    const schema_shape& line = likeliest_shape(groups_[group]);
    const result<void> status = size_trial(schema_, texts_, best_.facts).fit(line, tensor);
    diagnostic error = status.error();
    if (const std::optional<int> axis = fitting_swap(best_.facts, line, tensor)) {
      error.hint = line.axes.size() == 2 ? text("its transpose would fit")
                                         : text::of("swapping axes ", *axis, " and ", *axis + 1, " would fit");
    } else if (contested_[group]) {
      error.hint = "as many tensors are on each side, so either side may be wrong";
    } else if (error.kind == error_kind::rank || shapes_of(groups_[group]).size() > 1) {
      error.hint = text::of(expected_shapes(groups_[group].line), " would fit");
    }
    return error;
  }

  text expected_shapes(std::size_t line) const {
    text out;
    for (const schema_shape& shape : schema_.lines[line].shapes) {
      out.append(out.empty() ? "" : " or ", size_trial(schema_, texts_, best_.facts).expected_shape(shape));
    }
    return out;
  }

 private:
  static constexpr std::size_t most_challenges = 8;
  static constexpr std::size_t most_groups_to_challenge = 1024;

  struct outcome {
    size_knowledge facts;
    std::vector<std::size_t> misfits;
    std::size_t cost;
  };

  const std::vector<schema_shape>& shapes_of(const tensor_group& group) const {
    return schema_.lines[group.line].shapes;
  }

  const schema_shape& likeliest_shape(const tensor_group& group) const {
    for (const schema_shape& shape : shapes_of(group)) {
      if (group.first->shape.rank() == std::ssize(shape.axes)) return shape;
    }
    return shapes_of(group)[0];
  }

  // How many of its line's shapes a group fits. Only where that is one does it teach any size.
  int accept(size_knowledge& facts, const tensor_group& group) const {
    int fitting = 0;
    const schema_shape* last = nullptr;
    for (const schema_shape& shape : shapes_of(group)) {
      if (size_trial(schema_, texts_, facts).fit(shape, *group.first)) ++fitting, last = &shape;
    }
    if (fitting != 1) return fitting;
    size_trial trial(schema_, texts_, facts);
    if (trial.fit(*last, *group.first)) trial.commit(facts);
    return 1;
  }

  outcome accept_in_order(const size_knowledge& start, std::vector<std::size_t> order) const {
    outcome out{start, {}, 0};
    // What is blamed is explained by the final sizes, so it must fail against those.
    for (int pass = 0; pass < 2; ++pass) {
      out.misfits.clear();
      std::erase_if(order, [&](std::size_t g) {
        const int fitting = accept(out.facts, groups_[g]);
        if (fitting == 0) out.misfits.push_back(g);
        return fitting == 1;
      });
    }
    // A transposed tensor is a likelier mistake than any other.
    for (const std::size_t g : out.misfits) {
      const bool is_swapped = fitting_swap(out.facts, likeliest_shape(groups_[g]), *groups_[g].first).has_value();
      out.cost += groups_[g].count * (is_swapped ? 2 : 3);
    }
    return out;
  }

  // The first of two neighbouring axes that would fit if swapped.
  std::optional<int> fitting_swap(const size_knowledge& facts, const schema_shape& line,
                                  const listed_tensor& tensor) const {
    const int rank = tensor.shape.rank().value_or(0);
    if (rank != std::ssize(line.axes) || !tensor.shape.is_fully_known()) return std::nullopt;
    for (int first = 0; first + 1 < rank; ++first) {
      any_shape swapped = any_shape::scalar(tensor.shape.element());
      for (int axis = 0; axis < rank; ++axis) {
        swapped.push_back(tensor.shape[axis + (axis == first ? 1 : 0) - (axis == first + 1 ? 1 : 0)]);
      }
      if (size_trial(schema_, texts_, facts).fit(line, {{}, swapped})) return first;
    }
    return std::nullopt;
  }

  // Calls `visit(formula, size)` on the known axes of a group of the right rank.
  void each_axis(const tensor_group& group, const auto& visit) const {
    const std::vector<std::size_t>& axes = likeliest_shape(group).axes;
    const any_shape& shape = group.first->shape;
    if (shape.rank() != std::ssize(axes)) return;
    int axis = 0;
    for (const std::size_t formula : axes) {
      if (const std::optional<int64_t> size = shape[axis++]) visit(formula, *size);
    }
  }

  // First the groups whose least usual size is the most usual, then those with the most votes, then by line.
  // Those with a choice of shapes come last.
  std::vector<std::size_t> by_support() const {
    std::map<std::pair<std::size_t, int64_t>, double> votes;
    std::vector<double> most(schema_.formulas.size());
    for (const tensor_group& group : groups_) {
      each_axis(group, [&](std::size_t formula, int64_t size) {
        most[formula] = std::max(most[formula], votes[{formula, size}] += static_cast<double>(group.count));
      });
    }
    std::vector<std::tuple<double, double, std::size_t>> ranks;
    for (const tensor_group& group : groups_) {
      double share = shapes_of(group).size() == 1 ? 1 : 0;
      double strongest = 0;
      each_axis(group, [&](std::size_t formula, int64_t size) {
        share = std::min(share, votes[{formula, size}] / most[formula]);
        strongest = std::max(strongest, votes[{formula, size}]);
      });
      ranks.emplace_back(-share, -strongest, group.line);
    }
    std::vector<std::size_t> order(groups_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t g) { return std::pair(ranks[g], g); });
    return order;
  }

  const schema_tables& schema_;
  const formula_texts& texts_;
  const std::vector<tensor_group>& groups_;
  outcome best_;
  std::vector<bool> contested_;
};

}  // namespace conform::detail
