#pragma once

#include "conform/types/rule.hpp"

#include <cstddef>
#include <dlpack/dlpack.h>
#include <span>

#include "conform/contracts.hpp"

// DLPack's tensors, on any device: only the descriptor is read.
namespace conform {
namespace detail {

constexpr element_type dlpack_element(DLDataType type) {
  constexpr int boolean = 6;  // kDLBool, which DLPack has since 0.8
  switch (type.code) {
    case kDLInt: return element_of_width("i", type.bits);
    case kDLUInt: return element_of_width("u", type.bits);
    case kDLFloat: return element_of_width("f", type.bits);
    case kDLBfloat: return element_of_width("bf", type.bits);
    case kDLComplex: return element_of_width("c", type.bits);
    case boolean: return element_type::boolean;
    default: return element_type::unspecified;
  }
}

}  // namespace detail

// The lanes of a vector type are a last axis: [n] of float4 is f32[n,4]. A malformed descriptor throws `shape_error`.
template <>
struct tensor_traits<DLTensor> {
  static any_shape shape(const DLTensor& t) {
    if (t.ndim < 0 || t.ndim > limits::rank) {
      malformed(t.ndim < 0 ? error_kind::rank : error_kind::limit,
                text::of("ndim must be 0 to ", limits::rank, " but is ", t.ndim));
    }
    if (t.ndim > 0 && t.shape == nullptr) malformed(error_kind::misuse, text::of("shape is null but ndim is ", t.ndim));
    if (t.dtype.lanes == 0) malformed(error_kind::element_type, "dtype.lanes must be at least 1 but is 0");
    any_shape out(std::span(t.shape, static_cast<std::size_t>(t.ndim)), detail::dlpack_element(t.dtype));
    if (t.dtype.lanes > 1) out.push_back(t.dtype.lanes);
    return out;
  }

 private:
  [[noreturn]] static void malformed(error_kind kind, const text& why) {
    detail::throw_shape_error({.kind = kind, .rule = "DLTensor", .note = why});
  }
};

// DLManagedTensor, and the DLManagedTensorVersioned of DLPack 1.
template <class Managed>
  requires std::same_as<decltype(Managed::dl_tensor), DLTensor>
struct tensor_traits<Managed> {
  static any_shape shape(const Managed& t) { return tensor_traits<DLTensor>::shape(t.dl_tensor); }
};

}  // namespace conform
