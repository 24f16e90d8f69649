#include <doctest/doctest.h>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "support/corpus.hpp"
#include "support/reference.hpp"

namespace {

// For the rules that no corpus covers.
const std::vector<test::row> more_rows = {
    {"astype", "dtype=f16", "[2,3]", ""},
    {"narrow", "axis=1 start=2 length=3", "[4,6]", ""},
    {"narrow", "axis=0 start=-3 length=2", "[5]", ""},
    {"repeat_interleave", "repeats=3 axis=1", "[2,4]", ""},
    {"repeat_interleave", "repeats=3", "[2,4]", ""},
    {"gather_nd", "batch_dims=1", "[4,5,6,7];[4,3,2]", ""},
    {"additive_attention", "-", "[2,3,4];[2,5,6];[2,5,7];[4,8];[6,8];[8];[2,5]", ""},
    {"split_heads", "num_heads=4", "[2,3,8]", ""},
    {"merge_heads", "-", "[2,4,3,5]", ""},
    {"append_kv_cache", "-", "[2,3,5];[2,4,5]", ""},
    {"rotary_embedding", "rotary_dim=4", "[5,3,8];[3,2];[3,2]", ""},
    {"rotary_embedding", "full_width=true", "[5,3,8];[3,8];[3,8]", ""},
};

// TensorFlow's shape functions take the inputs of its kernels.
const std::multimap<std::string, std::string> twins = {
    {"lstm_block_cell", "LSTMBlockCell"}, {"lstm_block_cell_grad", "LSTMBlockCellGrad"},
    {"block_lstm", "BlockLSTM"},          {"block_lstm", "BlockLSTMV2"},
    {"block_lstm_grad", "BlockLSTMGrad"}, {"block_lstm_grad", "BlockLSTMGradV2"},
    {"gru_block_cell", "GRUBlockCell"},   {"gru_block_cell_grad", "GRUBlockCellGrad"},
};

std::map<std::string, std::vector<test::row>> valid_rows() {
  std::map<std::string, std::vector<test::row>> by_rule;
  for (const char* file : {"pytorch_attention.tsv", "pytorch_nn.tsv", "pytorch_recurrent.tsv", "pytorch_tensor.tsv",
                           "tensorflow_kernels.tsv"}) {
    for (const test::row& r : test::read_corpus(file)) {
      if (!r.is_valid()) continue;
      by_rule[r.op].push_back(r);
      for (auto [twin, end] = twins.equal_range(r.op); twin != end; ++twin) {
        by_rule[twin->second].push_back({twin->second, r.attributes, r.inputs, ""});
      }
    }
  }
  for (const test::row& r : more_rows) {
    CHECK_MESSAGE(test::reference(r.op, r.attributes, r.inputs).ok, r.describe());
    by_rule[r.op].push_back(r);
  }
  return by_rule;
}

}  // namespace

TEST_CASE("every rule takes sizes and attributes near 2^63, negative or 0") {
  auto rows = valid_rows();
  for (const conform::registered_rule& rule : test::rules().rules()) {
    const std::string name(rule.name());
    REQUIRE_MESSAGE(rows.contains(name), "add a row for ", name);
    test::check_extremes(rows[name], 100);
  }
}

TEST_CASE("an attribute may be the lowest integer, which ONNX uses for the end of a reversed slice") {
  CHECK(test::say("slice", "axis=0 start=-1 stop=-9223372036854775808 step=-1", "[5]") == "[5]");
  CHECK(test::say("unsqueeze", "axis=-9223372036854775808", "[5]").find("is out of range") != std::string::npos);
  CHECK(test::say("unsqueeze", "axis=-9223372036854775809", "[5]").find("a number below 2^63") != std::string::npos);
}
