// A diagnostic's numbers, and hints that must not fit by coincidence.
#include <conform/conform.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>

using namespace conform;

namespace {

diagnostic error_on(std::string_view signature, std::string_view inputs) {
  registry mine;
  return infer(mine.add(signature).value(), inputs).error();
}

diagnostic contract_error(std::string_view pattern, const any_shape& shape, std::string_view name = "x") {
  return size_scope().check_shape(pattern, shape, name).error();
}

bool has_no_swap(const diagnostic& error) {
  const std::string message(error.message());
  return !error.hints_at_swap && message.find("would fit") == std::string::npos;
}

}  // namespace

TEST_CASE("a swap is offered where it supplies the size that was expected") {
  const diagnostic error = infer("linear", "-", "[2,8];[8,3]").error();
  CHECK(error.hint == "its transpose would fit");
  CHECK(error.hints_at_swap);
  CHECK(contract_error("[B,3,8]", {2, 8, 3}).hint == "swapping axes 1 and 2 of x would fit");
}

TEST_CASE("a rule that takes its own status keeps its diagnostic while a swap is tried") {
  registry mine;
  const auto probing = mine.add("probing(w: [3, N]) -> []", [](context& c) {
    c.merge(c.input(0)[0], 4);
    static_cast<void>(c.take_status());
  });
  const diagnostic error = infer(probing.value(), "[8,3]").error();
  CHECK(error.actual_size == 8);
  CHECK(error.hint == "its transpose would fit");
}

TEST_CASE("no swap is offered for meeting a divisor") {
  const diagnostic error = error_on("quantize(w: [R, 256*K]) -> [R, K]", "[8192,29568]");
  CHECK(error.kind == error_kind::divisibility);
  CHECK(has_no_swap(error));
  CHECK(has_no_swap(contract_error("[R, 256*K]", {8192, 29568})));
  CHECK(has_no_swap(infer("split_heads", "num_heads=256", "[8192,29568]").error()));
}

TEST_CASE("a sequence that is too long at batch 1 is not told to swap with the batch") {
  CHECK(has_no_swap(infer("broadcast", "-", "[1,2000,64];[1024,64]").error()));
  CHECK(has_no_swap(infer("rotary_embedding", "-", "[1,2000,64];[1024,32];[1024,32]").error()));
  CHECK(has_no_swap(infer("update_slice", "axis=1", "[1,1024,64];[1,2000,64]").error()));
  CHECK(has_no_swap(contract_error("[B, 1024-R]", {1, 2000})));
}

TEST_CASE("the name of a tensor does not decide its hint") {
  for (const char* const name : {"weight", "expected", "actual", "3"}) {
    CHECK(contract_error("[3,8]", {8, 3}, name).hint == "its transpose would fit");
    CHECK(check_shape<"[3,8]">(any_shape{8, 3}, name).error().hint == "its transpose would fit");
  }
  CHECK(error_on("f(expected: [3,8]) -> []", "[8,3]").hint == "its transpose would fit");
}

TEST_CASE("a diagnostic has its inputs and sizes as numbers") {
  const diagnostic size = error_on("f(x: [B,K], w: [K,N]) -> []", "[2,8];[7,3]");
  CHECK(size.input_index == 1);
  CHECK(size.axis == 0);
  CHECK(size.expected_size == 8);
  CHECK(size.actual_size == 7);
  REQUIRE(size.origins.size() == 1);
  CHECK(size.origins[0].input_index == 0);
  CHECK(size.origins[0].axis == 1);
  CHECK(size.origins[0].size == 8);

  const diagnostic rank = error_on("f(x, w: [K,N]) -> []", "[];[7,3,1]");
  CHECK(rank.input_index == 1);
  CHECK(rank.expected_size == 2);
  CHECK(rank.actual_size == 3);

  const diagnostic divisor = error_on("f(w: [R, 256*K]) -> []", "[8192,29568]");
  CHECK(divisor.expected_size == 256);
  CHECK(divisor.actual_size == 29568);

  const diagnostic named = infer("matmul", "-", "[2,K=8];[T,3]").error();
  CHECK(named.expected_size == 8);
  CHECK_FALSE(named.actual_size.has_value());
}

TEST_CASE("a typed call has the same numbers, and the caller's line") {
  const auto failed = ops::matmul.check(shape_t<"[2,?]">{8}, shape_t<"[?,3]">{7});
  CHECK(failed.error().where.line() == __LINE__ - 1);
  CHECK(failed.error().input_index == 1);
  CHECK(failed.error().expected_size == 8);
  CHECK(failed.error().actual_size == 7);
}
