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

// Generated: each name directly in `conform`, found without qualification beside those of std and torch.
#include "public_names.hpp"
