// The same decoder on raw memory. It takes one token at a time, and a token allocates nothing.
#include <deque>

#include "glue.hpp"
#include "model.hpp"

namespace {

template <fixed_string Shape>
using Weight = shaped_pointer<const float, shape_t<Shape>>;
template <fixed_string Shape>
using Buffer = shaped_pointer<float, shape_t<Shape>>;

struct Arena {
  auto allocate(auto... sizes) {
    const auto wanted = shape_from(sizes...);
    return view_as(blocks.emplace_back(count(wanted.sizes())), wanted);
  }

  std::deque<std::vector<float>> blocks;
};

struct Layer {
  Weight<"[D]"> attention_norm, mlp_norm;
  Weight<"[H*E,D]"> wq;
  Weight<"[KV*E,D]"> wk, wv;
  Weight<"[D,H*E]"> wo;
  Weight<"[F,D]"> w_gate, w_up;
  Weight<"[D,F]"> w_down;
  Buffer<"[B,S,KV,E]"> keys, values;
};

class OnBuffers : public Decoder {
 public:
  explicit OnBuffers(const Checkpoint& checkpoint) : file(checkpoint) {
    const auto B = dim<"B">(file.config.batch);
    const auto S = dim<"S">(file.config.context);
    for (const Checkpoint::Layer& layer : file.layers) {
      layers.push_back({
          .attention_norm = view_as(layer.attention_norm.data, shape_from(D)),
          .mlp_norm = view_as(layer.mlp_norm.data, shape_from(D)),
          .wq = view_as(layer.wq.data, shape_from(H * E, D)),
          .wk = view_as(layer.wk.data, shape_from(KV * E, D)),
          .wv = view_as(layer.wv.data, shape_from(KV * E, D)),
          .wo = view_as(layer.wo.data, shape_from(D, H * E)),
          .w_gate = view_as(layer.gate.data, shape_from(F, D)),
          .w_up = view_as(layer.up.data, shape_from(F, D)),
          .w_down = view_as(layer.down.data, shape_from(D, F)),
          .keys = arena.allocate(B, S, KV, E),
          .values = arena.allocate(B, S, KV, E),
      });
    }
  }

  Tensor<3> forward(const Tokens& tokens, Size past) override {
    const auto [batch, length] = tokens.sizes;
    Tensor<3> result{{batch, length, V}};
    const auto ids = view_as(tokens.data, shape_from(batch, length));
    const auto logits = view_as(result.data, shape_from(batch, length, V));
    for (Size b = 0; b < batch; ++b) {
      for (Size t = 0; t < length; ++t) {
        copy(embedding[*ids[b][t]], x, D);
        for (const Layer& layer : layers) {
          self_attention(layer, b, past + t);
          feed_forward(layer);
        }
        normalise(x, norm, h, D);
        matvec(output, h, logits[b][t], V, D);
      }
    }
    return result;
  }

 private:
  void self_attention(const Layer& layer, Size sequence, Size position) {
    const Buffer<"[S,KV,E]"> keys = layer.keys[sequence];
    const Buffer<"[S,KV,E]"> values = layer.values[sequence];
    normalise(x, layer.attention_norm, h, D);
    matvec(layer.wq, h, q.regroup(shape_from(H * E)), H * E, D);
    matvec(layer.wk, h, keys[position].regroup(shape_from(KV * E)), KV * E, D);
    matvec(layer.wv, h, values[position].regroup(shape_from(KV * E)), KV * E, D);
    rope(q, H, E, position);
    rope(keys[position], KV, E, position);

    const auto N = dim<"N">(position + 1);
    attend(q, keys.narrow(0, N), values.narrow(0, N), mixed, N, H, KV, E);
    matvec(layer.wo, mixed.regroup(shape_from(H * E)), h, D, H * E);
    accumulate(x, h, D);
  }

  void feed_forward(const Layer& layer) {
    normalise(x, layer.mlp_norm, h, D);
    matvec(layer.w_gate, h, inner, F, D);
    matvec(layer.w_up, h, up, F, D);
    gate(inner, up, F);
    matvec(layer.w_down, inner, h, D, F);
    accumulate(x, h, D);
  }

  const Checkpoint& file;
  dim_t<"V"> V{file.config.vocabulary};
  dim_t<"D"> D{file.config.width};
  dim_t<"F"> F{file.config.hidden};
  dim_t<"H"> H{file.config.heads};
  dim_t<"KV"> KV{file.config.kv_heads};
  dim_t<"E"> E{file.config.head_width};

  Weight<"[V,D]"> embedding = view_as(file.embedding.data, shape_from(V, D));
  Weight<"[V,D]"> output = view_as(file.output.data, shape_from(V, D));
  Weight<"[D]"> norm = view_as(file.norm.data, shape_from(D));
  std::vector<Layer> layers;

  Arena arena;
  Buffer<"[D]"> x = arena.allocate(D), h = arena.allocate(D);
  Buffer<"[H,E]"> q = arena.allocate(H, E), mixed = arena.allocate(H, E);
  Buffer<"[F]"> inner = arena.allocate(F), up = arena.allocate(F);
};

}  // namespace

std::unique_ptr<Decoder> decoder_on_buffers(const Checkpoint& file) { return std::make_unique<OnBuffers>(file); }
