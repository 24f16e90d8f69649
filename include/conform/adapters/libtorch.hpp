#pragma once

#include "conform/types/rule.hpp"

#include <ATen/core/TensorBase.h>
#include <concepts>

#include "conform/contracts.hpp"

// libtorch's tensors, on any device. Rank, sizes and element type are all known only at run time.
namespace conform {

template <>
inline constexpr element_type element_type_of<c10::Half> = element_type::f16;
template <>
inline constexpr element_type element_type_of<c10::BFloat16> = element_type::bf16;

namespace detail {

constexpr element_type torch_element(c10::ScalarType type) {
  switch (type) {
    case c10::ScalarType::Bool: return element_type::boolean;
    case c10::ScalarType::Char: return element_type::i8;
    case c10::ScalarType::Short: return element_type::i16;
    case c10::ScalarType::Int: return element_type::i32;
    case c10::ScalarType::Long: return element_type::i64;
    case c10::ScalarType::Byte: return element_type::u8;
    case c10::ScalarType::Half: return element_type::f16;
    case c10::ScalarType::BFloat16: return element_type::bf16;
    case c10::ScalarType::Float: return element_type::f32;
    case c10::ScalarType::Double: return element_type::f64;
    case c10::ScalarType::ComplexFloat: return element_type::c64;
    case c10::ScalarType::ComplexDouble: return element_type::c128;
    default: return element_type::unspecified;
  }
}

}  // namespace detail

template <std::derived_from<at::TensorBase> Tensor>
struct tensor_traits<Tensor> {
  static bool is_absent(const Tensor& t) { return !t.defined(); }

  static any_shape shape(const Tensor& t) {
    if (is_absent(t)) detail::throw_misuse("an undefined libtorch tensor has no shape; pass absent{} in its place");
    return any_shape(t.sizes(), detail::torch_element(t.scalar_type()));
  }
};

}  // namespace conform
