#include <conform/testing/doctest.hpp>
#include <ostream>
#include <string>
#include <vector>

using namespace conform;

namespace {

// in1;[d0_0,d1_0,a new size];?
constexpr auto mix = rule<"mix(a, b) -> same, built, unknown", [](context& c) {
  const shape_handle a = c.with_rank(c.input(0), 2);
  c.set_outputs({c.input(1), c.make_shape({a[0], c.input(1)[0], a[1] + 1}), c.unknown_shape()});
}>;

constexpr auto fill = rule<"fill(dims) -> y", [](context& c) { c.set_output(0, c.shape_from_values(c.input(0))); }>;

constexpr auto read_last = rule<"read_last(resource) -> y", [](context& c) {
  const std::optional<shape_list> held = c.contents(c.input(0));
  c.set_output(0, held ? held->back() : c.unknown_shape());
}>;

constexpr auto rows = rule<"rows(x: [?,?]) -> pieces...">;

std::string message_of(const result<void>& outcome) { return outcome ? "ok" : std::string(outcome.error().message()); }

std::string miss(std::string_view expected) { return message_of(verify_inference(mix, "[2,3];[2]", expected)); }

// Keeps the failed assertions of this run, to show what the macros report.
struct failure_log : doctest::IReporter {
  struct entry {
    int line;
    std::string values;
  };
  static inline std::vector<entry> entries;

  explicit failure_log(const doctest::ContextOptions&) {}
  void log_assert(const doctest::AssertData& a) override {
    if (a.m_failed) entries.push_back({a.m_line, a.m_decomp.c_str()});
  }
  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

}  // namespace

REGISTER_LISTENER("failure_log", 1, failure_log);

static_assert(verify_inference(mix, "[2,3];[2]", "in1;[d0_0,d1_0,4];?"));
static_assert(!verify_inference(mix, "[2,3];[2]", "in1;[d0_0,d0_0,4];?"));
static_assert(verify_inference(mix, "[2,3];[2]", "in1;[").error().kind == error_kind::syntax);
static_assert(verify_inference_error("must be rank 2", mix, "[2];[2]"));
static_assert(verify_inference(tested_op(fill).with_values(0, "[2,-1]"), "[2]", "[2,?]"));
static_assert(verify_inference(tested_op("split_heads", "num_heads=2"), "[T,8]", "[2,d0_0,4]"));
static_assert(verify_inference("matmull", "?;?", "e").error().kind == error_kind::unknown_rule);

TEST_CASE("expectations that hold") {
  INFER_OK(mix, "[2,3];[2]", "in0|in1;[d1_0|d0_0,7|d1_0,d0_1|4];in0|?");
  INFER_OK(mix, "[2,3];[2]", "in1;[1]|[d0_0,d1_0,4];?");
  INFER_OK(mix, "(2, None);(3,)", "\tin1 ;\r\n[ d0_0 , d1_0 | d0_0 , ? ] ; ?\n");
  INFER_OK(mix, "[B,T];[2]", "in1;[d0_0,d1_0,1+T];?");
  INFER_OK(mix, "[2];[2]", " e ");
  INFER_OK(ops::linear, "f32[2,3];[4,3];-", "f32[d0_0,d1_0]");
  INFER_OK(ops::conv.with({.stride = {2}}), "[1,8];[4,1,2]", "[d1_0,4]");
  INFER_OK(rows, "[?,3]", "...");
  INFER_OK(rule<"seed() -> y: [2]">, "", "[2]");
  INFER_OK(rule<"sink(x: [?])">, "[2]", "");
}

TEST_CASE("handles are those of the inputs as given, whatever the rule has learnt about them") {
  INFER_OK(mix, "?;?", "in1;[?,?,?];?");
  INFER_OK(rule<"same(a: [N], b: [N]) -> y: [N]">, "[?];[3]", "[d0_0]");
  CHECK_FALSE(verify_inference(rule<"same(a: [N], b: [N]) -> y: [N]">, "[?];[3]", "[d1_0]"));
}

TEST_CASE("an op with attributes, constant inputs and resources") {
  REQUIRE(default_registry().add(fill));
  INFER_OK(std::string("fill"), "[2]", "[?,?]");
  INFER_OK(tested_op("fill").with_values(0, "[4, -1, B]"), "[3]", "[4,?,B]");
  INFER_OK(tested_op("fill").with_values(0, "[B=4]"), "[1]", "[4]");
  INFER_OK(tested_op(read_last).with_contents(0, "i32[];f32[?,3]"), "[]", "f32[?,3]");
  INFER_OK(read_last, "[]", "?");
  INFER_OK(tested_op(ops::split_heads, "num_heads=4"), "[3,8]", "[4,d0_0,2]");
}

TEST_CASE("each way to miss is reported") {
  CHECK(miss("in1;[d0_0,d1_0,4];?") == "ok");
  CHECK(miss("in1;?") == "mix: the number of outputs must be 2 but is 3; it gave [2];[2,2,4];?");
  CHECK(miss("...") == "mix: the number of outputs must be unknown but is 3; it gave [2];[2,2,4];?");
  CHECK(miss("e") == "mix: an error was expected but it gave [2];[2,2,4];?");
  CHECK(miss("in1;[d0_0];?") == "mix: output 1 must be rank 1 but is rank 3; output 1 is [2,2,4]");
  CHECK(miss("in1;?;?") == "mix: output 1 must be of unknown rank but is rank 3; output 1 is [2,2,4]");
  CHECK(miss("in1;[d0_0,d1_0,4];[]") == "mix: output 2 must be rank 0 but is of unknown rank; output 2 is ?");
  CHECK(miss("in1;[d0_0,d1_0,5 | 6];?") == "mix: output 1 axis 2 must be 5|6 but is 4; output 1 is [2,2,4]");
  CHECK(miss("in1;[d0_0,d1_0,?];?") == "mix: output 1 axis 2 must be ? but is 4; output 1 is [2,2,4]");
  CHECK(miss("in1;[2,d1_0,4];?") ==
        "mix: output 1 axis 0 must be 2 but is d0_0; a handle was passed through where a new one should be made; "
        "output 1 is [2,2,4]");
  CHECK(miss("in1;[d0_0,d1_0,d0_1];?") ==
        "mix: output 1 axis 2 must be d0_1 but is 4; a new handle was made where one should pass through; "
        "output 1 is [2,2,4]");
  CHECK(miss("in1;[d0_0,d0_0,4];?") ==
        "mix: output 1 axis 1 must be d0_0 but is d1_0; the wrong handle was passed through; output 1 is [2,2,4]");
  CHECK(miss("[d1_0];?;?") ==
        "mix: output 0 must be [d1_0] but is in1; a handle was passed through where a new one should be made; "
        "output 0 is [2]");
  CHECK(miss("in1;in0;?") ==
        "mix: output 1 must be in0 but is [2,2,4]; a new handle was made where one should pass through; "
        "output 1 is [2,2,4]");
  CHECK(miss("in0;?;?") ==
        "mix: output 0 must be in0 but is in1; the wrong handle was passed through; output 0 is [2]");
  CHECK(miss("in1;[1]|?;?") ==
        "mix: output 1 must be [1]|? but is [2,2,4]; none of the alternatives fits; output 1 is [2,2,4]");
  CHECK(miss("in1;f32[d0_0,d1_0,4];?") ==
        "mix: output 1 must be f32 but is without an element type; output 1 is [2,2,4]");
  CHECK(verify_inference(mix, "[2,3];[2]", "in0;?;?").error().kind == error_kind::expectation);
}

TEST_CASE("misses that involve unknowns and errors") {
  const auto on = [](const char* inputs, const char* expected) {
    return message_of(verify_inference(mix, inputs, expected));
  };
  CHECK(on("[2,?];[2]", "in1;[d0_0,d1_0,4];?") == "mix: output 1 axis 2 must be 4 but is ?; output 1 is [2,2,?]");
  CHECK(on("[?,3];[2]", "in1;[?,d1_0,4];?").starts_with("mix: output 1 axis 0 must be ? but is d0_0"));
  CHECK(on("[2,3];?", "?;?;?").starts_with("mix: output 0 must be ? but is in1"));
  CHECK(on("[2];[2]", "?;?;?") == "mix: a must be rank 2 but is rank 1; a is [2]");
  CHECK(message_of(verify_inference(rows, "[2,3]", "?")) ==
        "rows: the number of outputs must be 1 but is unknown; it gave ...");
  CHECK(message_of(verify_inference_error("rank 3", mix, "[2];[2]")) ==
        "mix: the error must contain <rank 3> but is <mix: a must be rank 2 but is rank 1; a is [2]>");
}

TEST_CASE("a malformed expectation gives its position") {
  const std::pair<const char*, int> cases[] = {{"", 1},
                                               {"[1,", 4},
                                               {"[a b]", 4},
                                               {"[-1]", 2},
                                               {"[1]x", 4},
                                               {"[123456789012345678901234567890]", 2},
                                               {"in1;", 5},
                                               {"in1;;?", 5},
                                               {"in", 1},
                                               {"in1x", 1},
                                               {"in 1", 1},
                                               {"in2", 1},
                                               {"in0|", 5},
                                               {"[d0]", 2},
                                               {"[d0_]", 2},
                                               {"[d0_1x]", 2},
                                               {"[d0_2]", 2},
                                               {"[d2_0]", 2},
                                               {"[d0_0|]", 7},
                                               {"[,]", 2},
                                               {"d0_0", 1},
                                               {"e;?", 2},
                                               {"?;e", 3},
                                               {"error", 1},
                                               {"in99999999999999999999", 1},
                                               {"[d0_4294967296]", 2}};
  for (const auto& [expected, position] : cases) {
    const std::string message = miss(expected);
    INFO(std::string(expected), " gave ", message);
    CHECK(message.find(text::of(" at position ", position, " of the expected outputs")) != std::string::npos);
  }
  CHECK(miss("[d0_2]") ==
        "mix: expected the handle of an axis that an input was given with at position 2 of the expected outputs but "
        "found d0_2, after [");
  CHECK(verify_inference(mix, "?;?", "in1;[d0_0,?,?];?").error().kind == error_kind::syntax);
  CHECK(verify_inference(mix, "[2];[2]", "[").error().kind == error_kind::syntax);
  CHECK(verify_inference(mix, "[2,3];[2]", "[4611686018427387904*2]").error().kind == error_kind::overflow);
}

TEST_CASE("a mistake in the test is never the error that it expects") {
  const auto failing = [](const auto& subject, const char* inputs) {
    return message_of(verify_inference(subject, inputs, "e"));
  };
  CHECK(failing("matmull", "[2];[3]") == "no rule is named matmull; did you mean matmul?");
  CHECK(failing(mix, "[2;[3]").starts_with("mix: expected a comma or ] at position 3 of the inputs"));
  CHECK(failing(mix, "").starts_with("mix: expected a shape such as [2,?,B] at position 1 of the inputs"));
  CHECK(failing(tested_op("split_heads", "num_heads"), "[2]").starts_with("split_heads: expected = at position 10"));
  CHECK(failing(tested_op(fill).with_values(1, "[2]"), "[1]") ==
        "fill: the test gives values to input 1, which is not among its inputs");
  CHECK(failing(tested_op(fill).with_values(0, "[2,"), "[1]").starts_with("fill: expected a size at position 4"));
  CHECK(failing(tested_op(fill).with_values(0, "[2,3]"), "[1]").ends_with("a constant has one value for each element"));
  CHECK(failing(tested_op(read_last).with_contents(0, "-"), "[]").starts_with("read_last: expected a shape at"));
}

constexpr int first_failing_line = __LINE__ + 2;
TEST_CASE("the macros fail when they should" * doctest::expected_failures(2)) {
  INFER_OK(fill, "[1]", "[3]");
  INFER_ERROR("rank", fill, "[1]");
}

TEST_CASE("those failures were reported at their own lines") {
  const std::vector<failure_log::entry> log = failure_log::entries;
  REQUIRE(log.size() >= 2);
  CHECK(log[log.size() - 2].line == first_failing_line);
  CHECK(log[log.size() - 2].values == "error: fill: output 0 axis 0 must be 3 but is ?; output 0 is [?]");
  CHECK(log.back().line == first_failing_line + 1);
  CHECK(log.back().values == "error: fill: an error was expected but it gave [?]");
}

TEST_CASE("doctest prints shapes, dimensions, results and diagnostics") {
  const auto printed = [](const auto& value) { return std::string(doctest::toString(value).c_str()); };
  const shape_t<"[B,3]"> x{2};
  context c;
  CHECK(printed(x) == "[B=2,3]");
  CHECK(printed(dim<"T">(5)) == "T=5");
  CHECK(printed(any_shape{2, 3}) == "[2,3]");
  CHECK(printed(c.parse_shape("f32[?,N]")) == "f32[?,N]");
  CHECK(printed(c.parse_dim("N+1")) == "N+1");
  CHECK(printed(std::tuple(x, shape<>{})) == "[B=2,3];[]");
  CHECK(printed(ops::matmul.check(x, shape_t<"[3]">{})) == "[B=2]");
  CHECK(printed(infer(mix, "[2,3];[2]")) == "[2];[2,2,4];?");
  CHECK(printed(c.status()) == "ok");
  const result<any_shapes> failed = infer(mix, "[2];[2]");
  const std::string message(failed.error().message());
  CHECK(printed(failed) == "error: " + message);
  CHECK(printed(failed.error()) == message);
  CHECK(printed(failed.error().message()) == message);
}
