#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "conform/diagnostics/result.hpp"
#include "conform/notation/any_shape.hpp"
#include "conform/support/list_view.hpp"

// The declarations of <conform/onnx.hpp>.
#if defined(CONFORM_SEPARATE_COMPILATION)
#define CONFORM_DETAIL_ONNX_API CONFORM_DETAIL_EXPORT
#else
#define CONFORM_DETAIL_ONNX_API inline
#endif

namespace CONFORM_NAMESPACE {

class registry;

namespace limits {

inline constexpr int onnx_nesting = 32;           // of graphs, types and calls of functions
inline constexpr int onnx_extra_steps = 1 << 18;  // nodes inferred, beyond 64 for each node of the file

}  // namespace limits

namespace detail::onnx {
class model_state;
}  // namespace detail::onnx

struct onnx_options {
  // Rules for operators that have none, named `op_type` or `domain_op_type`. It must outlive the model.
  const registry* rules = nullptr;
};

// A sequence, and a tensor of which nothing is known, have a shape of unknown rank.
struct onnx_tensor {
  text name;
  any_shape shape;
};

// What the sizes of the inputs must satisfy, and the node that asks for it.
struct onnx_requirement {
  text relation;  // `past+seq <= 512`
  text node;
  text op;
  text proviso{};  // `if then_branch runs`; a signature can state the requirement only if this is empty
};

// A model as a signature, and a sentence for each thing that the signature leaves out.
struct onnx_rule {
  text signature;
  small_vector<text> omitted;
};

// The real size of a dynamic axis, or the real shape of an input.
struct onnx_size {
  onnx_size(std::string_view axis, std::int64_t size) : name(axis), sizes{size} {}
  onnx_size(std::string_view input, any_shape shape) : name(input), sizes(std::move(shape)), is_input(true) {}

  std::string_view name;
  any_shape sizes;
  bool is_input = false;
};

// A model whose shapes have been inferred. It does not refer to its file, and any number of threads may use it at once.
class onnx_model {
 public:
  onnx_model(onnx_model&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  onnx_model& operator=(onnx_model&& other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  CONFORM_DETAIL_ONNX_API ~onnx_model();

  // The inputs leave out those that an initializer gives. `tensors` has all of the main graph.
  CONFORM_DETAIL_ONNX_API small_vector<onnx_tensor> inputs() const;
  CONFORM_DETAIL_ONNX_API small_vector<onnx_tensor> outputs() const;
  CONFORM_DETAIL_ONNX_API small_vector<onnx_tensor> tensors() const;

  CONFORM_DETAIL_ONNX_API small_vector<onnx_requirement> requirements() const;
  CONFORM_DETAIL_ONNX_API small_vector<diagnostic> warnings() const;

  // Whether the model runs on these sizes, which must give every dynamic axis.
  //
  //   model.check({{"batch", 2}, {"attention_mask", {2, 7}}})
  CONFORM_DETAIL_ONNX_API result<void> check(list_view<onnx_size> sizes) const;

  // The model inferred again, with some or all of its dynamic axes fixed.
  CONFORM_DETAIL_ONNX_API result<onnx_model> with_sizes(list_view<onnx_size> sizes) const;

  // Fails if the model has more inputs or names than a signature can.
  CONFORM_DETAIL_ONNX_API result<onnx_rule> to_rule(std::string_view name = "model") const;

  // Whether the model takes all the inputs that a signature accepts, and gives the outputs that it promises.
  CONFORM_DETAIL_ONNX_API result<void> matches(std::string_view signature) const;

  template <class Rule>
    requires requires { std::string_view(Rule::definition::signature); }
  result<void> matches(const Rule&) const {
    return matches(Rule::definition::signature);
  }

 private:
  friend detail::onnx::model_state;

  explicit onnx_model(const detail::onnx::model_state* owned) : state_(owned) {}

  const detail::onnx::model_state* state_;
};

// Reads a file and infers its shapes. Weights are skipped, and external data is not opened.
CONFORM_DETAIL_ONNX_API result<onnx_model> read_onnx(std::string_view path, const onnx_options& options = {});

// The same for the bytes of a file.
CONFORM_DETAIL_ONNX_API result<onnx_model> parse_onnx(std::string_view bytes, const onnx_options& options = {});

}  // namespace CONFORM_NAMESPACE
