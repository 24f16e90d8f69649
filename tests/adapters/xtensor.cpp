#include <conform/adapters/xtensor.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xfixed.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#include <xtl/xhalf_float.hpp>

#include "support/tensors.hpp"

using namespace conform;
using test::has_shape_type;

using fixed = xt::xtensor_fixed<float, xt::xshape<2, 3>>;

static_assert(std::is_unsigned_v<xt::xarray<float>::shape_type::value_type>);
static_assert(has_shape_type<fixed, "f32[2,3]">);
static_assert(has_shape_type<xt::xtensor<int, 3>, "i32[?,?,?]">);
static_assert(has_shape_type<xt::xtensor<int, 0>, "i32[]">);
static_assert(has_shape_type<xt::xarray<double>, "f64?">);
static_assert(has_shape_type<xt::xtensor<xtl::half_float, 1>, "f16[?]">);
static_assert(may_have_shape<"[N]", xt::xtensor<void*, 1>> && !may_have_shape<"f32[N]", xt::xtensor<void*, 1>>);
static_assert(!may_have_shape<"f32[N]", xt::xarray<long double>>);
static_assert(!may_have_shape<"[N,N]", fixed> && !may_have_shape<"[N]", xt::xtensor<int, 2>>);

TEST_CASE("xtensor's containers") {
  const auto array = xt::xarray<float>::from_shape({2, 3});
  const auto view = with_shape<"[B,3]">(array);
  static_assert(has_shape_type<decltype(view), "f32[B,3]">);
  CHECK(view->data() == array.data());
  CHECK(THROWN(with_shape<"[B]">(array, "x")) ==
        "wrong shape for x: x must be rank 1 but is rank 2; expected [B]; x is f32[2,3]");
  CHECK(to_string(shape_of(xt::xtensor<float, 2, xt::layout_type::column_major>::from_shape({2, 3}))) == "f32[2,3]");
  CHECK(to_string(shape_of(xt::xarray<float>::from_shape({0, 3}))) == "f32[0,3]");
  CHECK(to_string(with_shape<"[]">(xt::xarray<float>(1.0F)).shape()) == "f32[]");
}

TEST_CASE("xtensor's views, adaptors and expressions") {
  auto t = xt::xtensor<float, 2>::from_shape({2, 3});
  const auto column = xt::xarray<float>::from_shape({4, 1, 1});
  CHECK(to_string(shape_of(xt::view(t, 0))) == "f32[3]");
  CHECK(to_string(shape_of(t + column)) == "f32[4,2,3]");
  CHECK(to_string(shape_of(fixed() + fixed())) == "f32[2,3]");
  CHECK(to_string(shape_of(xt::adapt(t.data(), 6, xt::no_ownership(), std::array<std::size_t, 2>{3, 2}))) ==
        "f32[3,2]");
  CHECK(check_shape<"[N]">(xt::broadcast(1.0F, std::vector{std::size_t{1} << 63}))
            .error()
            .message()
            .contains("below 2^63"));
}
