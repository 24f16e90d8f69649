#include <conform/rules/concat.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <tuple>

#include "support/corpus.hpp"
#include "support/planned.hpp"

using namespace conform;
using test::plans;
using test::say;

static_assert(
    plans<shape_t<"f16[B,P+T,D]">, ops::concat.with<{.axis = 1}>(), shape_t<"f16[B,P,D]">, shape_t<"[B,T,D]">>);
static_assert(plans<shape_t<"[?,D]">, ops::concat, shape_t<"[?,?]">, shape_t<"[T,D]">>);
static_assert(!accepts<ops::concat, shape_t<"[B,P,D]">, shape_t<"[B,T,D]">>);
static_assert(!accepts<ops::concat, shape_t<"f32[P]">, shape_t<"f16[T]">>);
static_assert(plans<shape_t<"[B,D,2]">, ops::stack.with<{.axis = -1}>(), shape_t<"[B,?]">, shape_t<"[?,D]">>);

using part = shape_t<"f32[B,D]">;
static_assert(plans<std::tuple<part, part, part>, ops::chunk.with<{.chunks = 3, .axis = -1}>(), shape_t<"f32[B,3*D]">>);
static_assert(
    plans<std::tuple<shape_t<"[P]">, shape_t<"[T]">>, ops::split, shape_t<"[P+T]">, absent, shape_t<"[P,T]">>);
static_assert(plans<std::tuple<shape_t<"[3,?]">, shape_t<"[2,?]">>, ops::split.with<{.size = 3}>(), shape_t<"[5,?]">>);
static_assert(std::same_as<infer_t<ops::split.with<{.size = 3}>(), shape_t<"[T]">>, any_shapes>);

TEST_CASE("concat matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "concat")); }
TEST_CASE("stack matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "stack")); }
TEST_CASE("split matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "split")); }
TEST_CASE("chunk matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "chunk")); }

TEST_CASE("a run-time size decides how many pieces there are") {
  CHECK(to_string(ops::split(shape_t<"[T,2]">{7}, 3)) == "[3,2];[3,2];[1,2]");
  CHECK(to_string(ops::chunk(shape_t<"[T]">{4}, 3)) == "[2];[2]");
  CHECK(say("chunk", "chunks=2", "[T]") == "...");
  CHECK(say("chunk", "chunks=2", "[min(T,1)]") == "...");
  CHECK(say("split", "size=D", "[3*D]") == "...");  // one piece if D is 0
  CHECK(say("split", "sizes=[2,3]", "f32?") == "f32?;f32?");
}

TEST_CASE("an empty axis splits as in PyTorch") {
  test::check_rows({{"split", "size=0", "[0,2]", "[0,2]"},
                    {"split", "size=4", "[0,2]", "[0,2]"},
                    {"split", "size=-1", "[0,2]", "error"},
                    {"chunk", "chunks=2", "[0,2]", "[0,2];[0,2]"}});
}

TEST_CASE("too many pieces are refused before any is made") {
  CHECK(say("split", "size=1", "[1000000000000]") ==
        "split: a call may have at most 65536 outputs but has 1000000000000");
  CHECK(say("chunk", "chunks=1000000000000", "[0]") ==
        "chunk: a call may have at most 65536 outputs but has 1000000000000");
  CHECK(say("chunk", "chunks=1000000000000", "[2]") == "[1];[1]");
  CHECK(say("chunk", "chunks=2", "[9223372036854775807]") == "[4611686018427387904];[4611686018427387903]");
}

TEST_CASE("joining and cutting say what disagrees") {
  CHECK(say("concat", "axis=1", "[B,P,8];[B,T,16]") ==
        "concat: inputs[1] axis 2 must be 8 but is 16 (8 from inputs[0] axis 2); only the joined axis may differ; "
        "inputs[1] is [B,T,16]");
  CHECK(say("concat", "-", "[2,3];[0]") ==
        "concat: inputs[1] must be rank 2 but is rank 1; all inputs have one rank; inputs[1] is [0]");
  CHECK(say("split", "sizes=[2,5]", "[8]") ==
        "split: x axis 0 must be 2+5 = 7 but is 8; sizes must add up to the whole axis; x is [8]");
  CHECK(say("split", "sizes=[9,-1]", "[8]") == "split: sizes[1] must be at least 0 but is -1");
  CHECK(say("split", "size=4 sizes=[4,4]", "[8]") == "split: exactly one of the attributes size and sizes is required");
}
