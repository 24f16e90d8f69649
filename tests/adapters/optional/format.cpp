#include <conform/adapters/format.hpp>

#include "adapters/formatting.hpp"

TEST_CASE("std::format prints the notation") {
  test::check_formatting(
      [](const char* pattern, const auto& x) { return std::vformat(pattern, std::make_format_args(x)); });
  CHECK(std::format("{}", conform::shape_t<"[T]">{7}) == "[T=7]");
}
