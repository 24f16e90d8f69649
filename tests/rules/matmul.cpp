#include <conform/rules/matmul.hpp>
#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <ostream>

#include "support/corpus.hpp"

using namespace conform;
using test::say;

static_assert(std::same_as<infer_t<ops::matmul, shape_t<"[T,B,128]">, shape_t<"[128,512]">>, shape_t<"[T,B,512]">>);
static_assert(std::same_as<infer_t<ops::matmul, shape_t<"f16[M,K]">, shape_t<"[K]">>, shape_t<"f16[M]">>);
static_assert(!accepts<ops::matmul, shape_t<"[T,B,128]">, shape_t<"[64,512]">>);
static_assert(!accepts<ops::broadcast, shape_t<"[B,T,D]">, shape_t<"[T,B,D]">>);

TEST_CASE("matmul matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "matmul")); }
TEST_CASE("broadcast matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "broadcast")); }

TEST_CASE("matmul names the axes that disagree") {
  CHECK(say("matmul", "-", "[4,768];[2304,768]") ==
        "matmul: b axis 0 must be 768 but is 2304 (768 from a axis 1); b is [2304,768]; its transpose would fit");
  CHECK(say("matmul", "-", "f32[2,3];f16[3,4]") ==
        "matmul: b must be f32 but is f16; it must agree with a; b is f16[3,4]");
}

TEST_CASE("only a plain 1 stretches") {
  CHECK(say("broadcast", "-", "[B,1];[1,5]") == "[B,5]");
  CHECK(say("broadcast", "-", "[?,?,?];[B,5,?]") == "[B,5,?]");
  CHECK(say("broadcast", "-", "[B=1];[1]") == "[B=1]");
  CHECK(say("broadcast", "-", "[5];[B=1]") ==
        "broadcast: inputs[1] axis 0 must be 1 or 5 but is B=1 (5 from inputs[0] axis 0); a size with a name never "
        "stretches; inputs[1] is [B=1]");
  CHECK_FALSE(test::reference("broadcast", "-", "[B];[5]").ok);
  CHECK_FALSE(test::reference("broadcast", "-", "[2];?;[3]").ok);
}

TEST_CASE("a ? stretches to a name at run time, and the name does not stretch") {
  using named = shape_t<"[B]">;
  using unknown = shape_t<"[?]">;
  CHECK(to_string(ops::broadcast(named{4}, unknown{1})) == "[B=4]");
  CHECK(to_string(ops::broadcast(unknown{0}, unknown{1})) == "[0]");
  CHECK_FALSE(ops::broadcast.check(named{1}, unknown{4}).has_value());
}
