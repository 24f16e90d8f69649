#include <conform/rules/dense.hpp>
#include <doctest/doctest.h>
#include <ostream>

#include "support/corpus.hpp"

using namespace conform;
using test::say;

namespace {

using x = shape_t<"[B,T,D]">;
constexpr auto each_loss = ops::cross_entropy.with<{.reduction = loss_reduction::none}>();

}  // namespace

static_assert(std::same_as<infer_t<ops::linear, x, shape_t<"[4*D,D]">, shape_t<"[4*D]">>, shape_t<"[B,T,4*D]">>);
static_assert(!accepts<ops::linear, x, shape_t<"[D,4*D]">>);
static_assert(std::same_as<infer_t<ops::embedding, shape_t<"i64[B,T]">, shape_t<"f16[V,D]">>, shape_t<"f16[B,T,D]">>);
static_assert(!accepts<ops::embedding, shape_t<"f32[B,T]">, shape_t<"[V,D]">>);
static_assert(proves<ops::layer_norm.with<{.normalized_shape = "[D]"}>(), x, shape_t<"[D]">>);
static_assert(!accepts<ops::layer_norm, x, absent, absent, shape_t<"[T]">>);
static_assert(std::same_as<infer_t<each_loss, shape_t<"[B,V,T]">, shape_t<"[B,T]">>, shape_t<"[B,T]">>);
static_assert(!accepts<each_loss, shape_t<"[B,T,V]">, shape_t<"[B,T]">>);

TEST_CASE("the dense ops match PyTorch") {
  for (const char* name : {"linear", "embedding", "layer_norm", "cross_entropy"}) {
    const std::vector<test::row> rows = test::read_corpus("pytorch_nn.tsv", name);
    test::check_everything(rows);
    test::check_planned(rows);
  }
}

TEST_CASE("checks that PyTorch lacks") {
  test::check_everything({
      {"linear", "-", "[2,3];[4,3];[1]", "error"},
      {"linear", "-", "[2,3];[4,3];[2,4]", "error"},
      {"linear", "-", "[2,3];[3];[2]", "error"},
      {"linear", "-", "[2,3];[3];[]", "[2]"},
      {"cross_entropy", "-", "[5];[1];-", "error"},
      {"cross_entropy", "-", "[2,5,3];[2,3];[1,5]", "error"},
  });
}

TEST_CASE("one input tells the rank of another") {
  CHECK(say("linear", "-", "[B,3];?;[4]") == "[B,4]");
  CHECK(say("cross_entropy", "reduction=none", "?;[B,T]") == "[B,T]");
  CHECK(say("cross_entropy", "reduction=none probabilities=true", "?;[B,5,T]") == "[B,T]");
  CHECK(say("cross_entropy", "-", "?;?") == "[]");
}

TEST_CASE("element types") {
  CHECK(say("linear", "-", "f16[2,3];[4,3];f16[4]") == "f16[2,4]");
  CHECK(say("linear", "-", "f16[2,3];f32[4,3]").starts_with("linear: weight must be f16 but is f32"));
  CHECK(say("layer_norm", "normalized_shape=3", "f16[2,3];-;i32[3]").starts_with("layer_norm: bias must be f16"));
  CHECK(say("cross_entropy", "-", "f32[2,3];i64[2]") == "f32[]");
  CHECK(say("cross_entropy", "-", "f32[2,3];f32[2]").starts_with("cross_entropy: target must be an integer type"));
  CHECK(
      say("cross_entropy", "probabilities=true", "f32[2,3];i64[2,3]").starts_with("cross_entropy: target must be f32"));
}

TEST_CASE("messages say what to fix") {
  CHECK(say("linear", "-", "[4,768];[768,2304]") ==
        "linear: weight axis 1 must be 768 but is 2304 (768 from x axis 1); weight is [768,2304]; "
        "its transpose would fit");
  CHECK(say("layer_norm", "normalized_shape=[4]", "[2,3]") ==
        "layer_norm: x axis 1 must be normalized_shape[0] = 4 but is 3; x is [2,3]");
  CHECK(say("cross_entropy", "-", "[8,16,100];[8,16]").ends_with("swapping axes 1 and 2 of logits would fit"));
}
