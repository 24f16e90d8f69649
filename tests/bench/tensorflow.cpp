// TensorFlow's shape inference on fully known shapes: construct a context, run, destroy.
// Looking up the op and building its NodeDef are not timed.
#if __has_include(<tensorflow/core/framework/shape_inference.h>)
#include <benchmark/benchmark.h>
#include <cstdint>
#include <tensorflow/core/framework/node_def.pb.h>
#include <tensorflow/core/framework/node_def_util.h>
#include <tensorflow/core/framework/op.h>
#include <tensorflow/core/framework/shape_inference.h>
#include <tensorflow/core/public/version.h>
#include <vector>

namespace {

namespace tf = tensorflow;

void infer(benchmark::State& state, const char* name, const std::vector<std::vector<std::int64_t>>& inputs) {
  const tf::OpRegistrationData* op = nullptr;
  if (!tf::OpRegistry::Global()->LookUp(name, &op).ok()) return state.SkipWithError("no such op");
  tf::NodeDef node;
  node.set_op(name);
  tf::AddNodeAttr("T", tf::DT_FLOAT, &node);
  tf::AddDefaultsToNodeDef(op->op_def, &node);
  std::vector<tf::PartialTensorShape> shapes;
  for (const auto& sizes : inputs) shapes.emplace_back(sizes);
  while (state.KeepRunning()) {
    tf::shape_inference::InferenceContext c(TF_GRAPH_DEF_VERSION, node, op->op_def, shapes, {}, {}, {});
    if (!c.Run(op->shape_inference_fn).ok()) state.SkipWithError("inference failed");
  }
}

void block_lstm(benchmark::State& state) {
  infer(state, "BlockLSTM", {{}, {20, 32, 64}, {32, 128}, {32, 128}, {192, 512}, {128}, {128}, {128}, {512}});
}
BENCHMARK(block_lstm);

void matmul(benchmark::State& state) { infer(state, "MatMul", {{32, 64}, {64, 128}}); }
BENCHMARK(matmul);

}  // namespace

BENCHMARK_MAIN();
#endif
