#define FMT_HEADER_ONLY
#include <conform/adapters/fmt.hpp>

#include "adapters/formatting.hpp"

TEST_CASE("{fmt} prints the notation") {
  test::check_formatting([](const char* pattern, const auto& x) { return fmt::format(fmt::runtime(pattern), x); });
  CHECK(fmt::format("{}", std::vector<conform::any_shape>{{2, 3}, {4}}) == "[[2,3], [4]]");
}
