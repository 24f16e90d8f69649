#pragma once

#include <optional>  // std::construct_at, without the cost of <memory>
#include <utility>

#include "conform/diagnostics/diagnostic.hpp"
#include "conform/diagnostics/shape_error.hpp"

namespace conform {
namespace detail {

// The diagnostic lives on the heap so that a success costs one null pointer.
// std::unique_ptr is not constexpr in C++20.
class outcome {
 public:
  constexpr outcome() = default;
  constexpr explicit outcome(diagnostic* owned) : error_(owned) {}
  constexpr explicit outcome(const diagnostic& error) : error_(copy(error)) {}
  constexpr outcome(const outcome& other) : error_(other.error_ != nullptr ? copy(*other.error_) : nullptr) {}
  constexpr outcome(outcome&& other) noexcept : error_(std::exchange(other.error_, nullptr)) {}
  constexpr outcome& operator=(outcome other) noexcept {
    std::swap(error_, other.error_);
    return *this;
  }
  constexpr ~outcome() {
    if (error_ != nullptr) destroy(error_);
  }

  constexpr diagnostic* get() const { return error_; }

 private:
  [[gnu::cold, gnu::noinline, gnu::returns_nonnull]] static constexpr diagnostic* copy(const diagnostic& error) {
    return new diagnostic(error);
  }
  [[gnu::cold, gnu::noinline]] static constexpr void destroy(diagnostic* error) { delete error; }

  diagnostic* error_ = nullptr;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_misuse(const char* what) {
  throw_shape_error({.kind = error_kind::misuse, .note = what});
}

}  // namespace detail

// A value or a diagnostic, after std::expected. Asking for the one that it lacks throws `shape_error`.
template <class T>
class result;

template <>
class [[nodiscard]] result<void> {
 public:
  using value_type = void;

  constexpr result() = default;
  constexpr result(const diagnostic& error) : error_(error) {}
  constexpr explicit result(detail::outcome error) : error_(std::move(error)) {}

  constexpr bool has_value() const { return error_.get() == nullptr; }
  constexpr explicit operator bool() const { return has_value(); }
  constexpr void value() const {
    if (!has_value()) detail::throw_shape_error(*error_.get());
  }
  constexpr void operator*() const { value(); }
  constexpr const diagnostic& error() const {
    if (has_value()) detail::throw_misuse("error() was called on a result that holds no error");
    return *error_.get();
  }

 private:
  detail::outcome error_;
};

template <class T>
class [[nodiscard]] result {
 public:
  using value_type = T;

  constexpr result(const T& value) : value_(value) {}
  constexpr result(T&& value) : value_(static_cast<T&&>(value)) {}
  constexpr explicit result(std::in_place_t) : value_() {}
  constexpr result(const diagnostic& error) : status_(error) {}
  constexpr explicit result(detail::outcome error) : status_(std::move(error)) {}

  constexpr result(const result& other) : status_(other.status_) {
    if (other.has_value()) std::construct_at(&value_, other.value_);
  }
  // Moving copies a diagnostic, so that the source still has one.
  constexpr result(result&& other) noexcept : status_(other.status_) {  // NOLINT(performance-move-constructor-init)
    if (other.has_value()) std::construct_at(&value_, std::move(other.value_));
  }
  constexpr result& operator=(result other) noexcept {
    if (has_value()) value_.~T();
    status_ = other.status_;
    if (other.has_value()) std::construct_at(&value_, std::move(other.value_));
    return *this;
  }
  constexpr ~result() {
    if (has_value()) value_.~T();
  }

  constexpr bool has_value() const { return status_.has_value(); }
  constexpr explicit operator bool() const { return has_value(); }
  constexpr const diagnostic& error() const { return status_.error(); }

  constexpr T& value() & { return status_.value(), value_; }
  constexpr const T& value() const& { return status_.value(), value_; }
  constexpr T value() && { return std::move(value()); }
  constexpr T& operator*() & { return value(); }
  constexpr const T& operator*() const& { return value(); }
  constexpr T operator*() && { return std::move(value()); }
  constexpr T value_or(const T& fallback) const {
    if (has_value()) return value_;
    return fallback;
  }
  constexpr T* operator->() { return &value(); }
  constexpr const T* operator->() const { return &value(); }

 private:
  // A union, because instantiating std::optional for each tuple of outputs costs more than checking them.
  union {
    T value_;
  };
  result<void> status_;
};

}  // namespace conform
