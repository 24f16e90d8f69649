// One custom op, checked by the compiler, inferred in a run-time graph, and tested with doctest.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <conform/conform.hpp>
#include <conform/testing/doctest.hpp>
#include <iostream>

using namespace conform;

// Joins each run of `factor` frames into one, as speech models do: [B,T,D] -> [B,T/factor,D*factor].
struct stack_frames_options {
  opt::size factor = 2;

  constexpr void declare(attributes& a) { a("factor", factor); }
};

struct stack_frames_definition {
  static constexpr std::string_view signature = "stack_frames(x: E?) -> y: E?";

  static constexpr void infer(context& c, const stack_frames_options& options) {
    const shape_handle x = c.with_rank(c.input("x"), 3);
    const dim_handle factor = c.size(options.factor);
    c.set_output("y", c.make_shape({x[0], c.divide(x[1], factor), c.multiply(x[2], factor)}));
  }
};

inline constexpr basic_rule<stack_frames_definition> stack_frames;

static_assert(std::same_as<infer_t<stack_frames, shape_t<"[B,2*T,80]">>, shape_t<"[B,T,160]">>);
static_assert(!accepts<stack_frames.with<{.factor = 3}>(), shape_t<"[B,100,80]">>);
static_assert(verify_inference(stack_frames, "[?,100,80]", "[d0_0,50,160]"));

TEST_CASE("in a graph, a later node tells the width of the input") {
  context graph;
  const shape_handle audio = graph.parse_shape("[B,100,?]");
  const shape_handle stacked = graph.apply(stack_frames, {audio}, "frontend").value()[0];
  const shape_handle hidden = graph.apply(ops::linear, {stacked, graph.parse_shape("[512,160]")}, "project").value()[0];
  std::cout << audio.to_text() << " -> " << stacked.to_text() << " -> " << hidden.to_text() << '\n';
  CHECK(audio.to_text() == "[B,100,80]");

  const result<shape_list> again = graph.apply(stack_frames.with({.factor = 4}), {hidden}, "pyramid");
  REQUIRE_FALSE(again);
  std::cout << again.error().message() << '\n';
  CHECK(again.error().node == "pyramid");
}

TEST_CASE("one line for each case") {
  INFER_OK(stack_frames, "?", "[?,?,?]");
  INFER_OK(stack_frames, "[8,100,?]", "[d0_0,50,?]");
  INFER_ERROR("must be rank 3", stack_frames, "[100,80]");

  REQUIRE(default_registry().add(stack_frames));
  INFER_OK(tested_op("stack_frames", "factor=1"), "[8,100,80]", "[d0_0,d0_1,d0_2]");
  INFER_ERROR("must be evenly divisible", tested_op("stack_frames", "factor=3"), "[8,100,80]");
}
