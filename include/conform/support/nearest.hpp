#pragma once

#include <string_view>
#include <utility>

#include "conform/support/limits.hpp"
#include "conform/support/text.hpp"

namespace CONFORM_NAMESPACE::detail {

// The candidate that is fewest edits from `word`, if one is near enough to be meant. Their order does not matter.
template <class Names>
constexpr std::string_view nearest(std::string_view word, const Names& candidates) {
  const auto fold = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : int{c}; };
  const int length = static_cast<int>(word.size() > limits::name_length ? 0 : word.size());
  std::string_view best;
  int fewest = length == 0 ? 0 : length + 1;  // so that at most half of it is changed
  for (const std::string_view candidate : candidates) {
    // An edit costs 2 and a change of case 1.
    small_vector<int, 32> row;
    for (int i = 0; i <= length; ++i) row.push_back(2 * i);
    for (const char c : candidate) {
      int diagonal = std::exchange(row[0], row[0] + 2);
      for (int i = 1; i <= length; ++i) {
        const char w = word.data()[i - 1];
        const int replace = diagonal + (w != c ? 1 : 0) + (fold(w) != fold(c) ? 1 : 0);
        const int insert = 2 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
        diagonal = std::exchange(row[i], replace < insert ? replace : insert);
      }
    }
    if (row[length] < fewest || (row[length] == fewest && candidate < best)) {
      fewest = row[length];
      best = candidate;
    }
  }
  return best;
}

// Empty if none is near enough.
constexpr text did_you_mean(std::string_view word, const auto& candidates) {
  const std::string_view meant = nearest(word, candidates);
  return either(!meant.empty(), text::of("did you mean ", meant, '?'), {});
}

}  // namespace CONFORM_NAMESPACE::detail
