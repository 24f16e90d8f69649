#pragma once

#include "conform/types/rule.hpp"

#include <cstddef>
#include <type_traits>
#include <utility>
#if __has_include(<xtensor/core/xexpression.hpp>)  // since xtensor 0.26
#include <xtensor/core/xexpression.hpp>
#include <xtensor/core/xshape.hpp>
#else
#include <xtensor/xexpression.hpp>
#include <xtensor/xshape.hpp>
#endif

#include "conform/adapters/scalar.hpp"
#include "conform/contracts.hpp"

// xtl::half_float, without its large header.
namespace half_float {
class half;
}

// xtensor's containers, adaptors, views and expressions. The type keeps the sizes of an xtensor_fixed and the rank of
// an xtensor; an xarray gives an any_shape.
namespace CONFORM_NAMESPACE {
namespace detail {

template <class T>
concept xtensor_expression = xt::is_xexpression<T>::value && requires(const T& t) { t.shape(); };

template <class T>
using xtensor_scalar_t =
    known_scalar_t<T, std::is_same_v<T, half_float::half> ? element_type::f16 : element_type::other>;

template <class T, std::size_t... Size>
constexpr auto fixed_xshape(std::type_identity<xt::fixed_shape<Size...>>) {
  return shape_holding<T>(static_dim<signed_extent(Size)>()...);
}

}  // namespace detail

template <detail::xtensor_expression T>
struct tensor_traits<T> {
  static auto shape([[maybe_unused]] const T& t) {
    using value = detail::xtensor_scalar_t<typename T::value_type>;
    using sizes = std::remove_cvref_t<typename T::shape_type>;
    if constexpr (requires { detail::fixed_xshape<value>(std::type_identity<sizes>()); }) {
      return detail::fixed_xshape<value>(std::type_identity<sizes>());
    } else if constexpr (requires { std::tuple_size<sizes>::value; }) {
      return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
        return detail::shape_holding<value>(t.shape()[Axis]...);
      }(std::make_index_sequence<std::tuple_size_v<sizes>>());
    } else {
      return detail::holding_t<value, any_shape>(any_shape(t.shape(), element_type_of<value>));
    }
  }
};

}  // namespace CONFORM_NAMESPACE
