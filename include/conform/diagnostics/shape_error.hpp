#pragma once

#include <exception>
#include <source_location>
#include <utility>

#if !defined(__cpp_exceptions)
#include <cstdio>
#include <cstdlib>
#endif

#include "conform/diagnostics/diagnostic.hpp"

namespace conform {

// Thrown by a failed check. `what()` is the diagnostic's message.
class shape_error : public std::exception {
 public:
  explicit shape_error(diagnostic cause, std::source_location location = {})
      : cause_(std::move(cause)), message_(cause_.message()), location_(location) {}

  const char* what() const noexcept override { return message_.c_str(); }
  const diagnostic& error() const noexcept { return cause_; }

  // The caller of a contract. Its line is 0 for a call of a rule, whose arguments leave no room to capture it.
  const std::source_location& where() const noexcept { return location_; }

 private:
  diagnostic cause_;
  text message_;
  std::source_location location_;
};

namespace detail {

// If the compiler points here, a check failed in a constant expression: `check` gives its diagnostic.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_shape_error(const diagnostic& cause,
                                                                     std::source_location location = {}) {
#if defined(__cpp_exceptions)
  throw shape_error(cause, location);
#else
  if (location.line() != 0) std::fprintf(stderr, "%s:%u: ", location.file_name(), location.line());
  std::fprintf(stderr, "%s\n", cause.message().c_str());
  std::abort();
#endif
}

}  // namespace detail
}  // namespace conform
