#pragma once

#include <vector>

#include "conform/checkpoints/check.hpp"
#include "conform/checkpoints/schemas/bert.hpp"
#include "conform/checkpoints/schemas/gguf.hpp"
#include "conform/checkpoints/schemas/gpt2.hpp"
#include "conform/checkpoints/schemas/llama.hpp"
#include "conform/checkpoints/schemas/recurrent.hpp"

// The tensors of published models, named as Hugging Face Transformers, PyTorch and llama.cpp save them.
namespace CONFORM_NAMESPACE::schemas {

// Each under any prefix, for `identify_checkpoint`. Where names and shapes cannot tell two apart, the first is chosen.
inline std::vector<checkpoint_schema> all() {
  std::vector<checkpoint_schema> out;
  for (const auto make : {gpt2,
                          llama,
                          bert,
                          lstm,
                          roberta,
                          gru,
                          rnn,
                          mistral,
                          qwen2,
                          qwen3,
                          gemma,
                          gemma2,
                          gemma3,
                          phi3,
                          mixtral,
                          qwen2_moe,
                          qwen3_moe,
                          gguf::llama,
                          gguf::mixtral,
                          gguf::qwen2,
                          gguf::qwen3,
                          gguf::qwen2_moe,
                          gguf::qwen3_moe}) {
    out.push_back(make().with_any_prefix());
  }
  return out;
}

}  // namespace CONFORM_NAMESPACE::schemas
