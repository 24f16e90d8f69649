#pragma once

#include "conform/types/rule.hpp"

#include <cstddef>
#include <dlpack/dlpack.h>
#include <span>
#include <string_view>

#include "conform/contracts.hpp"

// DLPack's tensors, on any device: only the descriptor is read.
namespace CONFORM_NAMESPACE {
namespace detail {

constexpr element_type dlpack_element(DLDataType type) {
  // The codes that older headers lack: kDLBool, kDLFloat8_e4m3fn, kDLFloat8_e5m2 and kDLFloat4_e2m1fn.
  enum : int { boolean = 6, f8e4m3 = 10, f8e5m2 = 12, f4e2m1 = 17 };
  const auto sized = [&](std::string_view family) {
    const element_type named = element_of_width(family, type.bits);
    return named == element_type::unspecified ? element_type::other : named;
  };
  const auto if_as_wide = [&](element_type meant) {
    return type.bits == element_bits(meant) ? meant : element_type::other;
  };
  switch (type.code) {
    case kDLInt: return sized("i");
    case kDLUInt: return sized("u");
    case kDLFloat: return sized("f");
    case kDLBfloat: return sized("bf");
    case kDLComplex: return sized("c");
    case boolean: return element_type::boolean;
    case f8e4m3: return if_as_wide(element_type::f8e4m3);
    case f8e5m2: return if_as_wide(element_type::f8e5m2);
    case f4e2m1: return if_as_wide(element_type::f4e2m1);
    default: return element_type::other;
  }
}

#ifdef DLPACK_MAJOR_VERSION
inline constexpr unsigned dlpack_major_version = DLPACK_MAJOR_VERSION;
#else
inline constexpr unsigned dlpack_major_version = 1;  // the first to have versioned tensors
#endif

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
  // Another major version may lay out its descriptor differently, so nothing more of it may be read.
  static std::string_view why_no_shape([[maybe_unused]] const Managed& t) {
    if constexpr (requires { t.version.major; }) {
      if (t.version.major != detail::dlpack_major_version) return "a DLPack tensor of another major version";
    }
    return {};
  }

  static any_shape shape(const Managed& t) {
    if (!why_no_shape(t).empty()) detail::throw_misuse("a DLPack tensor of another major version cannot be read");
    return tensor_traits<DLTensor>::shape(t.dl_tensor);
  }
};

}  // namespace CONFORM_NAMESPACE
