#include <atomic>
#include <conform/inference.hpp>
#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>
#include <thread>
#include <vector>

#include "support/corpus.hpp"
#include "support/reference.hpp"

using namespace conform;
using test::say;

namespace {

std::string text_of(const result<any_shapes>& outputs) {
  return std::string(outputs ? outputs->to_text() : outputs.error().message());
}

enum class fill { zeros, edge };

struct stretch_options {
  opt::size times{};
  opt::integers axes{0};
  double scale = 0.5;
  fill mode = fill::zeros;
  element_type as = element_type::f32;

  constexpr void declare(attributes& a) {
    a.required("times", times);
    a("axes", axes);
    a("scale", scale);
    a.choice("mode", mode, {"zeros", "edge"});
    a("as", as);
  }
};

constexpr auto stretch = rule<"stretch(x) -> y", [](context& c, const stretch_options& o) {
  shape_handle y = c.input("x");
  for (const std::int64_t axis : o.axes) y = c.replace_dim(y, axis, y[axis] * c.size(o.times));
  if (o.mode == fill::edge && o.scale == 1.5) c.fail(error_kind::attribute_value, "cannot scale the edge of ", y);
  c.set_output("y", c.with_element(y, o.as));
}>;

}  // namespace

TEST_CASE("users add rules of every kind") {
  registry rules;
  REQUIRE(rules.add(stretch));
  REQUIRE(rules.add(std::string("twice(x: [N]) -> [2*N]")));
  REQUIRE(rules.add("padded(x: [N]) -> y",
                    [extra = 3](context& c) { c.set_output(0, c.make_shape({c.variable("N") + extra})); }));
  CHECK(text_of(rules.infer("stretch", "times=K axes=(0, -1) as=i8", "[2,5,B]")) == "i8[2*K,5,B*K]");
  CHECK(text_of(rules.infer("twice", "", "[T]")) == "[2*T]");
  CHECK(text_of(rules.infer("padded", "-", "[T]")) == "[T+3]");
  CHECK(rules.add("twice(x) -> []").error().message() == "a rule named twice is already registered");
  CHECK(text_of(rules.infer("twice", "", "[T]")) == "[2*T]");
}

TEST_CASE("a registry lists its rules") {
  registry rules;
  REQUIRE(rules.add(stretch));
  REQUIRE(rules.add("join(first, mask?, rest...) -> all: ?"));
  const auto listed = rules.rules();
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].name() == "join");
  CHECK((listed[0].inputs()[1].optional && listed[0].inputs()[2].variadic));
  CHECK(listed[0].outputs()[0].name == "all");
  std::string described;
  for (const attribute_info& a : listed[1].attributes()) {
    described.append(a.name).append(a.required ? "!" : "=").append(a.default_value).append(" ");
  }
  CHECK(described == "times! axes=[0] scale=0.5 mode=zeros as=f32 ");
}

TEST_CASE("each misuse has its own message") {
  registry rules;
  REQUIRE(rules.add(stretch));
  REQUIRE(rules.add("Opaque(x) -> y"));
  REQUIRE(rules.add("lazy(x) -> y, z", [](context& c) { c.set_output(0, c.input(0)); }));
  REQUIRE(rules.add("greedy(x) -> y", [](context& c) { c.set_output(0, c.input(1)); }));
  const auto on = [&](const char* name, const char* attributes) {
    return text_of(rules.infer(name, attributes, "[2]"));
  };
  CHECK(say("block_ltsm", "-", "[]") == "no rule is named block_ltsm; did you mean block_lstm?");
  CHECK(say("add", "-", "[]") == "no rule is named add; use broadcast, which serves every element-wise op");
  CHECK(on("zzzzzzzz", "-") == "no rule is named zzzzzzzz");
  CHECK(on("Opaque", "-") == "Opaque: is declared without a shape rule, so nothing gives output y");
  CHECK(on("lazy", "-") == "lazy: the rule never set output z");
  CHECK(on("greedy", "-") == "greedy: the rule read input 1 but has 1 input");
  CHECK(say("matmul", "-", "[2]") == "matmul: takes 2 inputs (a, b) but got 1");
  CHECK(on("stretch", "-") == "stretch: attribute times is required");
  CHECK(on("stretch", "time=2") == "stretch: unknown attribute time; did you mean times?");
  CHECK(on("lazy", "k=1") == "lazy: unknown attribute k; it has no attributes");
  CHECK(on("stretch", "times=2 axes=[x]").starts_with("stretch: attribute axes must be a list of integers but is [x]"));
  CHECK(on("stretch", "times=2 mode=wrap") == "stretch: attribute mode must be one of zeros, edge but is wrap");
  CHECK(on("stretch", "times=2 mode='edge' scale=1.5e0") == "stretch: cannot scale the edge of [4]");
  CHECK(on("stretch", "times=2 times=3")
            .starts_with("stretch: expected an attribute that is not already given at position 9"));
  CHECK(on("stretch", "times=2 axes=[1]") == "stretch: axis 1 is out of range: x has axes -1 to 0; x is [2]");
}

TEST_CASE("a rule takes any number of shapes") {
  const registered_rule concat = *test::rules().find("concat");
  CHECK(text_of(infer(concat.with("axis=0"), std::vector<any_shape>(5, any_shape{2, 3}))) == "[10,3]");
  CHECK(text_of(infer(concat.with("axis=0"), {any_shape{2}, any_shape{-1}}))
            .starts_with("concat: inputs[1] axis 0 must be at least 0"));
}

TEST_CASE("a context outlives a rule that throws") {
  registry rules;
  const registered_rule thrower = *rules.add("thrower(x) -> y", [](context&) { throw 1; });
  context c;
  CHECK_THROWS_AS(static_cast<void>(c.apply(thrower, {c.make_shape({2})})), int);
  CHECK(c.input_count() == 0);
  CHECK(c.apply(*rules.add("twice(x: [N]) -> [2*N]"), {c.make_shape({2})})->to_text() == "[4]");
}

TEST_CASE("a node that fails forgets the numbers that it merged") {
  registry rules;
  const registered_rule same = *rules.add("same(x: [N], y: [N], z?: [N])");
  context c;
  const shape_handle a = c.make_shape({32});
  const shape_handle b = c.make_shape({32});
  CHECK_FALSE(c.apply(same, {a, b, c.make_shape({31})}));
  CHECK(c.apply(same, {a, c.parse_shape("[B=32]")}));
  CHECK(c.apply(same, {b, c.parse_shape("[T=32]")}));
  CHECK_FALSE(c.apply(same, {a, b}));
}

TEST_CASE("threads add, look up and infer at once") {
  registry rules;
  std::atomic<int> right = 0;
  std::atomic<int> added = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&] {
      for (int i = 0; i < 100; ++i) {
        const std::string name = "op" + std::to_string(i);
        added += rules.add(name + "(x: [N]) -> [N+" + std::to_string(i) + "]") ? 1 : 0;
        right += text_of(rules.infer(name, "-", "[0]")) == "[" + std::to_string(i) + "]" ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(added == 100);
  CHECK(right == 400);
}
