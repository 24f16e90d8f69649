#pragma once

#include <conform/core.hpp>
#include <conform/inference/registry.hpp>
#include <conform/rules/matmul.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>
#include <vector>

namespace test {

// `format(pattern, value)` is std::format or fmt::format.
void check_formatting(const auto& format) {
  using namespace conform;
  const shape_t<"f32[B, 128]"> x{2};
  CHECK(format("{}", x) == "f32[B=2,128]");
  CHECK(format("{}", shape_t<"[2,3]">()) == "[2,3]");
  CHECK(format("{:>8}|", any_shape{2, 3}) == "   [2,3]|");
  CHECK(format("{}", x.axis<0>()) == "B=2");
  CHECK(format("{}", absent()) == "-");
  CHECK(format("{:.<5}", text("{a}")) == "{a}..");
  CHECK(format("{}", *infer(ops::matmul, "[B,3];[3,?]")) == "[B,?]");
  const diagnostic error = infer(ops::matmul, "[2,3];[4,5]").error();
  CHECK(format("{}", error) == std::string(error.message()));
  context c;
  CHECK(format("{}", c.parse_shape("[P+T]")) == "[P+T]");
}

}  // namespace test
