#include <conform/algebra/arithmetic.hpp>
#include <cstdint>
#include <doctest/doctest.h>
#include <optional>
#include <vector>

using std::int64_t;

TEST_CASE("arithmetic without built-ins overflows where they do") {
  std::vector<int64_t> values{INT64_MIN, INT64_MIN + 1, INT64_MAX, INT64_MAX - 1};
  for (const int64_t size : {int64_t{0}, int64_t{2}, int64_t{1} << 31, int64_t{3'037'000'499}, int64_t{1} << 62}) {
    for (const int64_t step : {-1, 0, 1}) values.insert(values.end(), {size + step, -size - step});
  }
  const auto fitting = [](bool overflows, const int64_t& out) { return overflows ? std::nullopt : std::optional(out); };
  int64_t ours = 0;
  int64_t theirs = 0;
  for (const int64_t a : values) {
    for (const int64_t b : values) {
      INFO(a, " and ", b);
      using namespace conform::detail;
      CHECK((fitting(add_overflows(a, b, ours), ours) == fitting(__builtin_add_overflow(a, b, &theirs), theirs)));
      CHECK((fitting(sub_overflows(a, b, ours), ours) == fitting(__builtin_sub_overflow(a, b, &theirs), theirs)));
      CHECK((fitting(mul_overflows(a, b, ours), ours) == fitting(__builtin_mul_overflow(a, b, &theirs), theirs)));
    }
  }
}
