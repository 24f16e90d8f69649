#pragma once

#include <vector>

#include "conform/checkpoints/check.hpp"

// The tensors of published models, named as Hugging Face Transformers and PyTorch save them.
namespace conform::schemas {

// Its linear layers are stored as [in, out].
inline checkpoint_schema gpt2() {
  return checkpoint_schema(R"(
    (transformer.|)wte.weight: [vocab, hidden]
    (transformer.|)wpe.weight: [positions, hidden]
    (transformer.|)h.{layers}.ln_1.weight: [hidden]
    (transformer.|)h.{layers}.ln_1.bias: [hidden]
    (transformer.|)h.{layers}.attn.c_attn.weight: [hidden, 3*hidden]
    (transformer.|)h.{layers}.attn.c_attn.bias: [3*hidden]
    (transformer.|)h.{layers}.attn.c_proj.weight: [hidden, hidden]
    (transformer.|)h.{layers}.attn.c_proj.bias: [hidden]
    (transformer.|)h.{layers}.attn.bias?: [1, 1, ?, ?] buffer
    (transformer.|)h.{layers}.attn.masked_bias?: [] buffer
    (transformer.|)h.{layers}.ln_2.weight: [hidden]
    (transformer.|)h.{layers}.ln_2.bias: [hidden]
    (transformer.|)h.{layers}.mlp.c_fc.weight: [hidden, intermediate]
    (transformer.|)h.{layers}.mlp.c_fc.bias: [intermediate]
    (transformer.|)h.{layers}.mlp.c_proj.weight: [intermediate, hidden]
    (transformer.|)h.{layers}.mlp.c_proj.bias: [hidden]
    (transformer.|)ln_f.weight: [hidden]
    (transformer.|)ln_f.bias: [hidden]
    lm_head.weight: [vocab, hidden] if untied_lm_head
    score.weight?: [labels, hidden]
    hidden = heads*head_dim
  )",
                           "GPT-2");
}

// The shapes give heads*head_dim and kv_heads*head_dim, but none of the three unless `inv_freq` was saved.
inline checkpoint_schema llama() {
  return checkpoint_schema(R"(
    (model.|)embed_tokens.weight: [vocab, hidden]
    (model.|)layers.{layers}.input_layernorm.weight: [hidden]
    (model.|)layers.{layers}.self_attn.q_proj.weight: [q_size, hidden]
    (model.|)layers.{layers}.self_attn.o_proj.weight: [hidden, q_size]
    (model.|)layers.{layers}.self_attn.k_proj.weight: [kv_size, hidden]
    (model.|)layers.{layers}.self_attn.v_proj.weight: [kv_size, hidden]
    (model.|)layers.{layers}.post_attention_layernorm.weight: [hidden]
    (model.|)layers.{layers}.mlp.gate_proj.weight: [intermediate, hidden]
    (model.|)layers.{layers}.mlp.up_proj.weight: [intermediate, hidden]
    (model.|)layers.{layers}.mlp.down_proj.weight: [hidden, intermediate]
    (model.|)norm.weight: [hidden]
    lm_head.weight: [vocab, hidden] if untied_lm_head
    score.weight?: [labels, hidden]
    (model.|)layers.{layers}.self_attn.q_proj.bias: [q_size] if qkv_bias
    (model.|)layers.{layers}.self_attn.k_proj.bias: [kv_size] if qkv_bias
    (model.|)layers.{layers}.self_attn.v_proj.bias: [kv_size] if qkv_bias
    (model.|)layers.{layers}.self_attn.o_proj.bias: [hidden] if output_bias
    (model.|)layers.{layers}.mlp.gate_proj.bias: [intermediate] if mlp_bias
    (model.|)layers.{layers}.mlp.up_proj.bias: [intermediate] if mlp_bias
    (model.|)layers.{layers}.mlp.down_proj.bias: [hidden] if mlp_bias
    (model.|)layers.{layers}.self_attn.rotary_emb.inv_freq?: [head_dim/2] buffer
    q_size = heads*head_dim
    kv_size = kv_heads*head_dim
    q_size = heads_per_kv_head*kv_size
  )",
                           "Llama");
}

// The decoder of the masked-language head, where it is saved, is a copy of the embeddings and so is not counted.
inline checkpoint_schema bert() {
  return checkpoint_schema(R"(
    (bert.|)embeddings.word_embeddings.weight: [vocab, hidden]
    (bert.|)embeddings.position_embeddings.weight: [positions, hidden]
    (bert.|)embeddings.token_type_embeddings.weight: [token_types, hidden]
    (bert.|)embeddings.LayerNorm.(weight|gamma): [hidden]
    (bert.|)embeddings.LayerNorm.(bias|beta): [hidden]
    (bert.|)embeddings.position_ids?: [1, positions] buffer
    (bert.|)encoder.layer.{layers}.attention.self.query.weight: [hidden, hidden]
    (bert.|)encoder.layer.{layers}.attention.self.query.bias: [hidden]
    (bert.|)encoder.layer.{layers}.attention.self.key.weight: [hidden, hidden]
    (bert.|)encoder.layer.{layers}.attention.self.key.bias: [hidden]
    (bert.|)encoder.layer.{layers}.attention.self.value.weight: [hidden, hidden]
    (bert.|)encoder.layer.{layers}.attention.self.value.bias: [hidden]
    (bert.|)encoder.layer.{layers}.attention.output.dense.weight: [hidden, hidden]
    (bert.|)encoder.layer.{layers}.attention.output.dense.bias: [hidden]
    (bert.|)encoder.layer.{layers}.attention.output.LayerNorm.(weight|gamma): [hidden]
    (bert.|)encoder.layer.{layers}.attention.output.LayerNorm.(bias|beta): [hidden]
    (bert.|)encoder.layer.{layers}.intermediate.dense.weight: [intermediate, hidden]
    (bert.|)encoder.layer.{layers}.intermediate.dense.bias: [intermediate]
    (bert.|)encoder.layer.{layers}.output.dense.weight: [hidden, intermediate]
    (bert.|)encoder.layer.{layers}.output.dense.bias: [hidden]
    (bert.|)encoder.layer.{layers}.output.LayerNorm.(weight|gamma): [hidden]
    (bert.|)encoder.layer.{layers}.output.LayerNorm.(bias|beta): [hidden]
    (bert.|)pooler.dense.weight: [hidden, hidden] if pooler
    (bert.|)pooler.dense.bias: [hidden] if pooler
    cls.predictions.transform.dense.weight: [hidden, hidden] if masked_lm_head
    cls.predictions.transform.dense.bias: [hidden] if masked_lm_head
    cls.predictions.transform.LayerNorm.(weight|gamma): [hidden] if masked_lm_head
    cls.predictions.transform.LayerNorm.(bias|beta): [hidden] if masked_lm_head
    cls.predictions.bias: [vocab] if masked_lm_head
    cls.predictions.decoder.weight?: [vocab, hidden] buffer
    cls.predictions.decoder.bias?: [vocab] buffer
    cls.seq_relationship.weight: [2, hidden] if next_sentence_head
    cls.seq_relationship.bias: [2] if next_sentence_head
    classifier.weight: [labels, hidden] if classifier
    classifier.bias: [labels] if classifier
    qa_outputs.weight: [labels, hidden] if qa_head
    qa_outputs.bias: [labels] if qa_head
    hidden = heads*head_dim
  )",
                           "BERT");
}

// torch.nn.LSTM. Each direction of a layer gives `proj` features with a projection, and `hidden` without.
inline checkpoint_schema lstm() {
  return checkpoint_schema(R"(
    weight_ih_l0: [4*hidden, input]
    weight_ih_l{layers}: [4*hidden, (1+bidirectional) * (projection*proj + (1-projection)*hidden)]
    weight_hh_l{layers}: [4*hidden, projection*proj + (1-projection)*hidden]
    bias_ih_l{layers}: [4*hidden] if bias
    bias_hh_l{layers}: [4*hidden] if bias
    weight_hr_l{layers}: [proj, hidden] if projection
    weight_ih_l0_reverse: [4*hidden, input] if bidirectional
    weight_ih_l{layers}_reverse: [4*hidden, 2 * (projection*proj + (1-projection)*hidden)] if bidirectional
    weight_hh_l{layers}_reverse: [4*hidden, projection*proj + (1-projection)*hidden] if bidirectional
    bias_ih_l{layers}_reverse: [4*hidden] if bidirectional and bias
    bias_hh_l{layers}_reverse: [4*hidden] if bidirectional and bias
    weight_hr_l{layers}_reverse: [proj, hidden] if bidirectional and projection
  )",
                           "LSTM");
}

// Each of the above under any prefix, for `identify_checkpoint`.
inline std::vector<checkpoint_schema> all() {
  return {gpt2().with_any_prefix(), llama().with_any_prefix(), bert().with_any_prefix(), lstm().with_any_prefix()};
}

}  // namespace conform::schemas
