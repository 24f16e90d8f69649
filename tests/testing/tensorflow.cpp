#include <conform/testing/doctest.hpp>
#include <ostream>

#include "support/corpus.hpp"

using namespace conform;
using test::say;

namespace {

using any = any_shape;
using x = shape_t<"f32[T,B,I]">;

template <auto Rule, class Bias>
constexpr bool takes_bias = accepts<Rule, shape<>, x, any, any, any, any, any, any, Bias>;

using state = shape_t<"[B,H]">;
using vector = shape_t<"[H]">;
using sequence =
    infer_t<ops::BlockLSTM, shape<>, x, state, state, shape_t<"[I+H,4*H]">, vector, vector, vector, shape_t<"[4*H]">>;

}  // namespace

static_assert(std::same_as<std::tuple_element_t<6, sequence>, shape_t<"f32[T,B,H]">>);
static_assert(takes_bias<ops::BlockLSTMV2, shape_t<"[12]">>);
static_assert(!takes_bias<ops::BlockLSTMV2, shape_t<"[11]">>);

// A name that the compiler looks up.
static_assert(verify_inference("GRUBlockCell", "[2,?];?;?;?;?;?", "[d0_0,?];[d0_0,?];[d0_0,?];[d0_0,?]"));

TEST_CASE("the eight ops give the handles that TensorFlow gives") {
  for (const test::row& r : test::read_corpus("tensorflow_handles.tsv")) {
    INFO(r.describe());
    INFER_OK(r.op, r.inputs, r.is_valid() ? r.expected : "e");
    if (r.is_valid()) {
      CHECK_FALSE(verify_inference(r.op, r.inputs, "e"));
    } else {
      CHECK((verify_inference_error("must be rank ", r.op, r.inputs) ||
             verify_inference_error("must be evenly divisible", r.op, r.inputs)));
    }
  }
}

TEST_CASE("their messages hold the phrases that TensorFlow's tests look for") {
  INFER_ERROR("x must be rank 2", "GRUBlockCell", "[?];?;?;?;?;?");
  INFER_ERROR("b must be rank 1", "BlockLSTM", "?;?;?;?;?;?;?;?;[?,?]");
  INFER_ERROR("must be evenly divisible", "BlockLSTM", "?;?;?;?;?;?;?;?;[11]");
}

TEST_CASE("four times the cell size follows TensorFlow's Multiply") {
  const auto grad = [](const std::string& state_shape) {
    return "[2,3];" + state_shape + ";?;?;?;?;?;?;?;?;?;?;?;?;?;?";
  };
  INFER_OK("LSTMBlockCellGrad", grad("[2,0]"), "[d0_0,d1_1];[d0_0,d1_1];[d1_1];[d1_1];[d1_1]");
  INFER_OK("LSTMBlockCellGrad", grad("[2,1]"), "[d0_0,d1_1];[d0_0,4];[d1_1];[d1_1];[d1_1]");
  INFER_ERROR("overflows", "LSTMBlockCellGrad", grad("[2,4611686018427387904]"));
}

TEST_CASE("they take TensorFlow's attributes") {
  const char* const inputs = "i64[];[5,2,3];?;?;?;?;?;?;[8]";
  CHECK(
      say("BlockLSTM", "forget_bias=1.0 cell_clip=-1 use_peephole=True T=DT_HALF", inputs).starts_with("f16[5,2,2];"));
  CHECK(say("BlockLSTMV2", "cell_clip=0.0 T=float", inputs).starts_with("f32[5,2,2];"));
  INFER_ERROR("unknown attribute forget_bias", tested_op("BlockLSTMV2", "forget_bias=1"), inputs);
  INFER_ERROR("attribute T must be an element type", tested_op("BlockLSTM", "T=flaot"), inputs);
  INFER_ERROR("w_c must be f32 but is f16", tested_op("GRUBlockCell", "T=f32"), "?;?;?;f16?;?;?");
  INFER_ERROR("b_c must be f32 but is f16", "GRUBlockCell", "?;f32?;?;?;?;f16?");
  INFER_OK(tested_op("GRUBlockCellGrad", "T=DT_FLOAT"), "[2,3];[2,4];[7,8];?;?;?;?;?;?;?",
           "in0;f32[d0_0,d1_1];f32[d0_0,d1_1];f32[d0_0,d2_1]");
}

TEST_CASE("they run on typed shapes, and miss what the strict rule finds") {
  const shape_t<"[B,3]"> input{2};
  const shape_t<"[B,?]"> h{2, 4};
  const shape_t<"[?,?]"> wrong{1, 1};
  const shape_t<"[?]"> bias{1};
  CHECK(to_string(std::get<3>(ops::GRUBlockCell(input, h, wrong, wrong, bias, bias))) == "[B=2,4]");
  CHECK_FALSE(ops::gru_block_cell.check(input, h, wrong, wrong, bias, bias));
}
