#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "support/reference.hpp"
#include "support/shape_text.hpp"

// The random choices of the property tests, and the calls that they start from.
namespace test {

// Seeded by CONFORM_SEED. Unlike the standard distributions, it gives the same numbers with every standard library.
class dice {
 public:
  dice();

  std::size_t below(std::size_t count) { return random_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  template <class List>
  const auto& pick(const List& items) {
    return items[below(std::size(items))];
  }

 private:
  std::mt19937 random_;
};

// `usual` times CONFORM_ROUNDS.
int rounds(int usual);

// Calls of a built-in rule on real sizes, most of them valid. Fails the test if there are none.
const std::vector<row>& examples_of(const conform::registered_rule& rule);

}  // namespace test
