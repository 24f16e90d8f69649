#include <conform/rules/block_recurrent.hpp>
#include <conform/types.hpp>
#include <doctest/doctest.h>
#include <ostream>

#include "support/corpus.hpp"

using namespace conform;
using test::say;

namespace {

using state = shape_t<"[B,256]">;
using peephole = shape_t<"[256]">;
using bias = shape_t<"[1024]">;

template <class X, class W>
constexpr std::string_view error =
    error_of<ops::block_lstm, shape<>, X, state, state, W, peephole, peephole, peephole, bias>;

}  // namespace

static_assert(error<shape_t<"[T,B,128]">, shape_t<"[384,1024]">>.empty());
static_assert(error<shape_t<"[T,B,128]">, shape_t<"[380,1024]">> ==
              "block_lstm: w axis 0 must be I+H = 384 but is 380 (I = 128 from x axis 2, H = 256 from cs_prev axis 1); "
              "w is [380,1024]");

TEST_CASE("the block rules match TensorFlow's kernels") {
  test::check_everything(test::read_corpus("tensorflow_kernels.tsv"));
}

TEST_CASE("block_lstm solves for what partial shapes leave out") {
  CHECK(say("block_lstm", "-", "[];[?];?;?;?;?;?;?;?") == "block_lstm: x must be rank 3 but is rank 1; x is [?]");
  CHECK(say("block_lstm", "-", "?;?;?;?;?;?;?;?;[11]") ==
        "block_lstm: b axis 0 must be evenly divisible by 4 but is 11; b is [11]");
  CHECK(say("block_lstm", "-", "?;[T,B,?];?;?;?;?;?;?;[8]").starts_with("[T,B,2];"));
  CHECK(say("block_lstm", "-", "?;?;?;?;[100,1024];?;?;?;?") ==
        "block_lstm: w axis 0 must be at least 256 but is 100 (H = 256 from w axis 1); it must equal I+H; w is "
        "[100,1024]");
}

TEST_CASE("two batches that both say B are compared at run time") {
  const auto run = [](int batch) {
    return ops::block_lstm.check(shape<>{}, shape_t<"[T,B,128]">{7, 32}, state{32}, state{batch},
                                 shape_t<"[384,1024]">{}, peephole{}, peephole{}, peephole{}, bias{});
  };
  CHECK(to_string(std::get<6>(*run(32))) == "[T=7,B=32,256]");
  CHECK(run(16).error().message() ==
        "block_lstm: h_prev axis 0 must be B = 32 but is 16 (B = 32 from x axis 1); h_prev is [B=16,256]");
}
