#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "soundness/graph.hpp"

namespace test {

// A random signature in A, B and C, with an answer of its own that it finds by trying their values.
class random_signature {
 public:
  explicit random_signature(dice& random);

  const std::string& text() const { return text_; }

  // Real shapes that match it.
  const std::string& inputs() const { return inputs_; }

  truth solve(const std::string& inputs) const;

 private:
  using values = std::array<std::int64_t, 3>;

  struct term {
    char op;  // a variable, # for a number, or one of + * / %
    std::int64_t number;
    std::size_t left, right;
  };
  struct pattern {
    bool has_pack;
    std::vector<std::size_t> axes;
  };

  std::size_t add_term(dice& random, int depth);
  std::string written(std::size_t index) const;
  std::optional<std::int64_t> evaluate(std::size_t index, const values& v) const;
  std::optional<std::string> shape_at(const pattern& p, words pack, const values& v) const;
  bool multiplies_by_zero(const values& v) const;
  bool has_all_solutions_below(std::int64_t bound, const std::vector<std::int64_t>& sizes) const;

  std::vector<term> terms_;
  std::vector<pattern> patterns_;  // the inputs, then the output
  std::vector<std::size_t> input_axes_;
  std::string text_;
  std::string inputs_;
};

}  // namespace test
