#include <conform/rules/recurrent.hpp>
#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <ostream>

#include "support/corpus.hpp"

using namespace conform;
using test::say;

namespace {

constexpr auto stacked = ops::lstm.with<{.num_layers = 2, .bidirectional = true}>();
using x = shape_t<"[T,B,I]">;

}  // namespace

static_assert(std::same_as<infer_t<stacked, x, dim_t<"I">, dim_t<"H">>,
                           std::tuple<shape_t<"[T,B,2*H]">, shape_t<"[4,B,H]">, shape_t<"[4,B,H]">>>);
static_assert(std::same_as<infer_t<stacked, x, dim_t<"I">, dim_t<"H">, dim_t<"P">>,
                           std::tuple<shape_t<"[T,B,2*P]">, shape_t<"[4,B,P]">, shape_t<"[4,B,H]">>>);
static_assert(!accepts<stacked, x, shape_t<"[B,4,H]">, shape_t<"[B,4,H]">, dim_t<"I">, dim_t<"H">>);

TEST_CASE("cells and layers match PyTorch") { test::check_everything(test::read_corpus("pytorch_recurrent.tsv")); }

TEST_CASE("sizes may be read at run time") {
  const shape_t<"[T,B,40]"> input{9, 3};
  CHECK(to_string(stacked(input, 40, 128, 48)) == "[T=9,B=3,96];[4,B=3,48];[4,B=3,128]");
  CHECK(to_string(stacked(input, 40, 128, 0)) == "[T=9,B=3,256];[4,B=3,128];[4,B=3,128]");
  CHECK(to_string(ops::gru.with({.input_size = 40, .hidden_size = 5, .num_layers = 3})(input)) ==
        "[T=9,B=3,5];[3,B=3,5]");
  CHECK(stacked.check(input, 40, -1).error().message() == "lstm: hidden_size must be at least 1 but is -1");
}

TEST_CASE("a layer says which state is wrong") {
  CHECK(say("rnn", "input_size=15 hidden_size=25 num_layers=2 batch_first=true", "[5,8,15];[5,2,25]") ==
        "rnn: h0 axis 0 must be num_layers = 2 but is 5; batch_first does not apply to the states; h0 is [5,2,25]; "
        "swapping axes 0 and 1 of h0 would fit");
  CHECK(say("lstm", "input_size=3 hidden_size=2", "[5,3];[1,2];-") ==
        "lstm: h0 and c0 must be given together but c0 is absent");
}
