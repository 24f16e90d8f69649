#pragma once

#include "conform/types/rule.hpp"

#include <ATen/core/TensorBase.h>
#include <c10/util/DimVector.h>
#include <concepts>
#include <string_view>

#include "conform/contracts.hpp"

// libtorch's tensors, on any device. Rank, sizes and element type are all known only at run time.
namespace CONFORM_NAMESPACE {

template <>
inline constexpr element_type element_type_of<c10::Half> = element_type::f16;
template <>
inline constexpr element_type element_type_of<c10::BFloat16> = element_type::bf16;

namespace detail {

// The types that only newer versions have are told by name, since older headers lack their enumerators.
// Float4_e2m1fn_x2 is not f4e2m1: its sizes count pairs.
constexpr element_type newer_torch_element(std::string_view name) {
  if (name == "UInt16") return element_type::u16;
  if (name == "UInt32") return element_type::u32;
  if (name == "UInt64") return element_type::u64;
  if (name == "Float8_e4m3fn") return element_type::f8e4m3;
  if (name == "Float8_e5m2") return element_type::f8e5m2;
  if (name == "Int4") return element_type::i4;
  if (name == "UInt4") return element_type::u4;
  return element_type::other;
}

inline element_type torch_element(c10::ScalarType type) {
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
    default: return newer_torch_element(c10::toString(type));
  }
}

}  // namespace detail

template <std::derived_from<at::TensorBase> Tensor>
struct tensor_traits<Tensor> {
  static bool is_absent(const Tensor& t) { return !t.defined(); }

  // Asking for the value of a symbolic size would fix it for the whole trace.
  static std::string_view why_no_shape(const Tensor& t) {
    if (is_absent(t)) return {};
    if (t.is_nested()) return "a nested tensor";
    for (const c10::SymInt& size : t.sym_sizes()) {
      if (size.is_symbolic()) return "a tensor with symbolic sizes";
    }
    return {};
  }

  static any_shape shape(const Tensor& t) {
    if (is_absent(t)) detail::throw_misuse("an undefined libtorch tensor has no shape; pass absent{} in its place");
    if (!why_no_shape(t).empty()) detail::throw_misuse("a nested or symbolic libtorch tensor has no plain shape");
    // Not sizes(), which throws or fixes sizes where only the strides are symbolic.
    c10::DimVector sizes;
    for (const c10::SymInt& size : t.sym_sizes()) sizes.push_back(size.expect_int());
    return any_shape(sizes, detail::torch_element(t.scalar_type()));
  }
};

}  // namespace CONFORM_NAMESPACE
