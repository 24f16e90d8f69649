#include <conform/rules/selection.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <tuple>

#include "support/corpus.hpp"
#include "support/planned.hpp"

using namespace conform;
using test::plans;
using test::say;

using scores = shape_t<"f32[B,?,V]">;
static_assert(plans<shape_t<"f32[B,T,1]">, ops::gather.with<{.axis = -1}>(), scores, shape_t<"i64[B,T,1]">>);
static_assert(!accepts<ops::gather.with<{.axis = -1}>(), scores, shape_t<"f32[B,T,1]">>);
static_assert(plans<shape_t<"f32[B,K,V]">, ops::gather_nd.with<{.batch_dims = 1}>(), scores, shape_t<"i32[B,K,1]">>);
static_assert(std::same_as<infer_t<ops::gather_nd, shape_t<"[B,T]">, shape_t<"[K,?]">>, any_shape>);
static_assert(plans<shape_t<"f32[B,K,V]">, ops::index_select.with<{.axis = 1}>(), scores, shape_t<"u8[K]">>);
static_assert(plans<std::tuple<shape_t<"f32[B,?,K]">, shape_t<"i64[B,?,K]">>, ops::topk, scores, named_dim<"K">>);
static_assert(plans<std::tuple<shape_t<"[5]">, shape_t<"[5]">>, ops::topk.with<{.k = 5}>(), shape_t<"[V]">>);
static_assert(plans<shape_t<"f32[B,1,V]">, ops::reduce.with<{.axes = {1}, .keepdims = true}>(), scores>);
static_assert(plans<shape_t<"f32[]">, ops::reduce, scores>);

TEST_CASE("gather matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "gather")); }
TEST_CASE("index_select matches PyTorch") {
  test::check_everything(test::read_corpus("pytorch_tensor.tsv", "index_select"));
}
TEST_CASE("topk matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "topk")); }
TEST_CASE("reduce matches PyTorch") { test::check_everything(test::read_corpus("pytorch_tensor.tsv", "reduce")); }

TEST_CASE("gather_nd indexes as many axes as a coordinate has") {
  test::check_everything({{"gather_nd", "-", "[4,5,6];[7,2]", "[7,6]"},
                          {"gather_nd", "-", "[4,5,6];[3]", "[]"},
                          {"gather_nd", "-", "[4,5];[2,3,1]", "[2,3,5]"},
                          {"gather_nd", "-", "[4,5];[2,0]", "[2,4,5]"},
                          {"gather_nd", "-", "[0,5];[0,1]", "[0,5]"},
                          {"gather_nd", "batch_dims=1", "[4,5,6];[4,7,1]", "[4,7,6]"},
                          {"gather_nd", "batch_dims=2", "[4,5,6];[4,5,1]", "[4,5]"},
                          {"gather_nd", "-", "[4,5];[7,3]", "error"},
                          {"gather_nd", "-", "[4,5];[]", "error"},
                          {"gather_nd", "-", "[0,5];[2,1]", "error"},
                          {"gather_nd", "batch_dims=1", "[4,5];[3,1]", "error"},
                          {"gather_nd", "batch_dims=1", "[4,5];[4,2]", "error"},
                          {"gather_nd", "batch_dims=1", "[4,5];[4]", "error"},
                          {"gather_nd", "batch_dims=-1", "[4,5];[4,1]", "error"}});
  CHECK(say("gather_nd", "-", "[4,5];i64[2,1]") == "[2,5]");
}

TEST_CASE("k is checked at run time") {
  CHECK(std::get<1>(ops::topk(shape_t<"[V]">{5}, 5))[0] == 5);
  CHECK(ops::topk.check(shape_t<"[?,?]">{2, 3}, 5).error().message() ==
        "topk: x axis 1 must be at least k = 5 but is 3; x is [2,3]");
}

TEST_CASE("what PyTorch lets through by accident is rejected") {
  test::check_rows({{"gather", "axis=0", "[3];[]", "error"},
                    {"gather", "axis=0", "[3,2];[0,5]", "error"},
                    {"gather", "axis=0", "[];[]", "error"},
                    {"index_select", "axis=0", "[3];[]", "error"},
                    {"topk", "k=1", "[]", "error"},
                    {"reduce", "axes=[0]", "[]", "error"},
                    {"reduce", "axes=[]", "[2]", "error"}});
}

TEST_CASE("a bad index is named") {
  CHECK(say("gather", "axis=1", "f32[2,3];f32[2,1]") ==
        "gather: index must be an integer type but is f32; index is f32[2,1]");
  CHECK(say("index_select", "axis=1", "[2,0];[3]") ==
        "index_select: x axis 1 must be at least 1 but is 0; no index is valid for an empty axis; x is [2,0]");
  CHECK(say("gather_nd", "-", "[2,3];[5,3]") ==
        "gather_nd: indices axis 1 must be at most 2 but is 3; it holds one coordinate for each axis of x that is "
        "indexed; indices is [5,3]");
}
