#pragma once

#include <cstddef>
#include <iterator>
#include <random>

// The random choices of the property tests.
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

}  // namespace test
