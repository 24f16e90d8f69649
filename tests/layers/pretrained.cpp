#include <conform/models/mixtral.hpp>
#include <conform/models/t5.hpp>
#include <doctest/doctest.h>
#include <map>
#include <ostream>
#include <string>

using namespace conform;

namespace {

std::map<std::string, std::string> shapes_by_name(const layers::prediction& model) {
  std::map<std::string, std::string> all;
  for (const layers::parameter_entry& entry : model.parameters.entries())
    all[std::string(entry.name)] = entry.shape.with_element({}).to_text().view();
  return all;
}

constexpr const char* translation_inputs = "i64[B,S];bool[B,S];i64[B,T]";

}  // namespace

// The totals are those of the checkpoints that their makers published.
TEST_CASE("T5 has its parameters, with a position bias in the first block only") {
  const auto small = layers::pseudo_call(models::t5(), translation_inputs);
  CHECK(small->outputs.to_text() == "f32[B,T,32128]");
  CHECK(*small->parameters.count() == 60'506'624);
  auto shapes = shapes_by_name(*small);
  CHECK(shapes.size() == 131);
  CHECK(shapes["decoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"] == "[32,8]");
  CHECK(shapes["decoder.block.5.layer.1.EncDecAttention.k.weight"] == "[512,512]");
  CHECK(shapes["encoder.block.5.layer.1.DenseReluDense.wi.weight"] == "[2048,512]");
  const models::t5 flan({.feed_forward_width = 1024,
                         .encoder_layer_count = 8,
                         .decoder_layer_count = 8,
                         .heads = 6,
                         .gated = true,
                         .tied = false});
  CHECK(*layers::pseudo_call(flan, translation_inputs)->parameters.count() == 76'961'152);
  CHECK_FALSE(layers::pseudo_call(flan, "i64[B,S];bool[B,T];i64[B,T]").has_value());
}

TEST_CASE("the bias of T5's decoder grows with its cache") {
  const models::t5 decoder({.cache = {.enabled = true}});
  const auto first = layers::pseudo_call(decoder, translation_inputs);
  const auto second = layers::pseudo_call(decoder, "i64[B,S];bool[B,S];i64[B,1]", first->state);
  CHECK(second->state["decoder"]["block.5"]["layer.0"]["SelfAttention"]["key"].to_text() == "f32[B,8,T+1,64]");
}

TEST_CASE("Mixtral has its parameters") {
  const auto model = layers::pseudo_call(models::mixtral(), "i32[B,T]");
  CHECK(model->outputs.to_text() == "bf16[B,T,32000]");
  CHECK(*model->parameters.count() == 46'702'792'704);
  auto shapes = shapes_by_name(*model);
  CHECK(shapes.size() == 995);
  CHECK(shapes["model.layers.31.block_sparse_moe.experts.7.w2.weight"] == "[4096,14336]");
  CHECK(shapes["model.layers.31.block_sparse_moe.gate.weight"] == "[8,4096]");
}
