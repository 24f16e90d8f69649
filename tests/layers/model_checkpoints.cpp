#include <conform/checkpoints/check.hpp>
#include <conform/checkpoints/safetensors.hpp>
#include <conform/checkpoints/schemas.hpp>
#include <conform/models/gpt2.hpp>
#include <conform/models/llama.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>

using namespace conform;

namespace {

auto parameters_of(const auto& model) { return layers::pseudo_call(model, "i32[B,T]")->parameters.entries(); }

checkpoint_report against(const auto& model, const std::string& file) {
  return check_checkpoint(checkpoint_schema(parameters_of(model)),
                          read_safetensors(CONFORM_TEST_DATA "/checkpoints/" + file)->tensors);
}

}  // namespace

TEST_CASE("the models have the parameters of real checkpoints") {
  CHECK(against(models::gpt2(), "gpt2-124m.json").fits());
  CHECK(against(models::llama(), "llama3-8b.json").fits());
  const models::llama small(
      {.vocabulary = 32000, .width = 2048, .feed_forward_width = 5632, .layer_count = 22, .kv_heads = 4});
  CHECK(against(small, "tinyllama-1.1b.json").fits());
  CHECK(against(models::llama({.kv_heads = 4}), "llama3-8b.json").problems.size() == 64);
}

TEST_CASE("a checkpoint gives the values of a model's names") {
  const models::llama open({.vocabulary = "V",
                            .width = "D",
                            .feed_forward_width = "F",
                            .layer_count = 2,
                            .heads = "H",
                            .kv_heads = "G",
                            .head_width = 8});
  const checkpoint_report report = against(open, "tiny-llama.safetensors");
  CHECK(report.fits());
  CHECK((report.size("D") == 48 && report.size("H") == 6 && report.size("G") == 2));
}

TEST_CASE("the schemas accept the models") {
  CHECK(check_checkpoint(schemas::gpt2(), parameters_of(models::gpt2())).fits());
  CHECK(check_checkpoint(schemas::llama(), parameters_of(models::llama({.tied = true}))).fits());
}
