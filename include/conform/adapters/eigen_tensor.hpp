#pragma once

#include "conform/types/rule.hpp"

#include <cstddef>
#include <type_traits>
#include <unsupported/Eigen/CXX11/Tensor>
#include <utility>

#include "conform/adapters/eigen.hpp"

// Eigen's Tensor module, which is slow to compile: Tensor, TensorFixedSize, TensorMap, TensorRef and expressions.
namespace CONFORM_NAMESPACE {
namespace detail {

template <class Derived>
void as_eigen_tensor(const Eigen::TensorBase<Derived, Eigen::ReadOnlyAccessors>*);

template <class T>
concept eigen_tensor = requires(const T* t) { detail::as_eigen_tensor(t); };

template <class Scalar, std::size_t Rank, std::ptrdiff_t... Size>
constexpr auto eigen_shape(const Eigen::Sizes<Size...>&) {
  return shape_holding<Scalar>(static_dim<Size>()...);
}

template <class Scalar, std::size_t Rank, class Dimensions>
auto eigen_shape(const Dimensions& sizes) {
  return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    return shape_holding<Scalar>(sizes[Axis]...);
  }(std::make_index_sequence<Rank>());
}

}  // namespace detail

template <detail::eigen_tensor T>
struct tensor_traits<T> {
  static auto shape(const T& t) {
    using scalar = detail::known_scalar_t<typename T::Scalar>;
    constexpr std::size_t rank = T::NumDimensions;
    if constexpr (requires { t.dimensions(); }) {
      return detail::eigen_shape<scalar, rank>(t.dimensions());
    } else {
      // Only an evaluator knows the sizes of an expression. Making one computes no element.
      const Eigen::DefaultDevice device;
      return detail::eigen_shape<scalar, rank>(
          Eigen::TensorEvaluator<const T, Eigen::DefaultDevice>(t, device).dimensions());
    }
  }
};

}  // namespace CONFORM_NAMESPACE
