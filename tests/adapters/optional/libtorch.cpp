#include <conform/adapters/libtorch.hpp>
#include <conform/conform.hpp>
#include <torch/torch.h>

// libtorch's logging has macros of these names.
#undef CHECK
#undef CHECK_EQ
#undef CHECK_NE
#undef CHECK_LE
#undef CHECK_LT
#undef CHECK_GE
#undef CHECK_GT

#include "support/tensors.hpp"

using namespace std;
using namespace torch;
using namespace conform;

static_assert(same_as<decltype(declval<Tensor>().sizes())::value_type, int64_t>);

TEST_CASE("libtorch's tensors") {
  const Tensor x = torch::zeros({2, 3});
  const auto checked = with_shape<"f32[B,3]">(x, "x");
  static_assert(conform::test::has_shape_type<decltype(checked), "f32[B,3]">);
  CHECK(&*checked == &x);
  CHECK(conform::to_string(ops::matmul(checked, x.t())) == "f32[B=2,2]");
  CHECK(conform::to_string(shape_of(torch::zeros({0, 3}, kBFloat16))) == "bf16[0,3]");
  CHECK(conform::to_string(shape_of(x.sum().to(kLong))) == "i64[]");
  CHECK(conform::to_string(shape_of(torch::empty({4, 5}, kMeta))) == "f32[4,5]");
  CHECK(THROWN(with_shape<"[B,4]">(x, "x")) ==
        "wrong shape for x: x axis 1 must be 4 but is 3; expected [B,4]; x is f32[2,3]");
}

TEST_CASE("an undefined tensor is not an empty one") {
  const Tensor undefined;
  CHECK(check_shape<"[N]">(undefined, "h").error().message() ==
        "wrong shape for h: h must be a tensor but is undefined");
  CHECK_THROWS_AS(shape_of(undefined), shape_error);
  CHECK(THROWN(assert_state_is_compatible(vector{torch::zeros({2})}, vector{undefined}, "cache")) ==
        "wrong structure for cache[0]: cache[0] must be a tensor but is absent");
}

TEST_CASE("no type of libtorch passes for another") {
  CHECK(check_shape<"f32[N]">(torch::empty({2}, kComplexHalf), "x").error().message() ==
        "wrong shape for x: x must be f32 but is other; expected f32[N]; x is other[2]");
  CHECK(!check_shape<"i8[N]">(torch::quantize_per_tensor(torch::zeros({2}), 1.0, 0, kQInt8)));
  static_assert(conform::detail::newer_torch_element("Float8_e4m3fn") == element_type::f8e4m3);
  static_assert(conform::detail::newer_torch_element("Float8_e4m3fnuz") == element_type::other);
  static_assert(conform::detail::newer_torch_element("UInt32") == element_type::u32);
}

TEST_CASE("a nested tensor fails a contract") {
  const Tensor ragged = at::_nested_tensor_from_tensor_list({torch::zeros({2, 3}), torch::zeros({4, 3})});
  const std::string said = "wrong shape for x: x must be a tensor with a plain shape but is a nested tensor";
  CHECK(check_shape<"[B,T,3]">(ragged, "x").error().message() == said);
  CHECK(check_shape(any_shape{2, 4, 3}, ragged, "x").error().message() == said);
  CHECK(size_scope().check_shape<"[B,T,3]">(ragged, "x").error().message() == said);
  CHECK(THROWN(with_shape<"[B,T,3]">(ragged, "x")) == said);
  CHECK(!fits<"[B,T,3]">(ragged));
  CHECK(check_state_is_compatible(torch::zeros({2, 4, 3}), ragged, "x").error().message() == said);
  CHECK_THROWS_AS(shape_of(ragged), shape_error);
}

namespace {

// As a tracer's tensor does, it fixes its symbolic size when asked for the value.
struct traced : c10::TensorImpl {
  c10::SymInt symbolic[2] = {c10::make_intrusive<c10::SymIntNodeImpl>()->toSymInt(), 3};
  int64_t example[2] = {2, 3};
  mutable bool is_fixed = false;

  traced() : TensorImpl(c10::DispatchKeySet(c10::DispatchKey::Meta), caffe2::TypeMeta::Make<float>(), kMeta) {
    set_custom_sizes_strides(SizesStridesPolicy::CustomSizes);
  }
  c10::SymIntArrayRef sym_sizes_custom() const override { return symbolic; }
  c10::IntArrayRef sizes_custom() const override {
    is_fixed = true;
    return example;
  }
};

}  // namespace

TEST_CASE("a check never fixes a symbolic size") {
  const auto tracer = c10::make_intrusive<traced>();
  const Tensor x{c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reclaim_copy(tracer.get())};
  CHECK(check_shape<"[B,3]">(x, "x").error().message() ==
        "wrong shape for x: x must be a tensor with a plain shape but is a tensor with symbolic sizes");
  CHECK_THROWS_AS(ops::matmul(x, torch::zeros({3, 5})), shape_error);
  tracer->symbolic[0] = 2;
  CHECK(conform::to_string(shape_of(x)) == "f32[2,3]");
  CHECK(!tracer->is_fixed);
}

// Generated: each name directly in `conform`, found without qualification beside those of std and torch.
#include "public_names.hpp"
