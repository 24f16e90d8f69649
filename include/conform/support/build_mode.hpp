#pragma once

#include "conform/support/compiler.hpp"

// Files that handle a failure differently must not share inline functions, or the linker's choice would decide what a
// failure does. So each mode has symbols of its own. Every header must open the inline namespace itself: Clang leaves
// out of a symbol's name one that only an earlier declaration had around `conform`.
#if defined(CONFORM_MINIMAL) && defined(__cpp_exceptions)
#define CONFORM_NAMESPACE conform::inline minimal_mode
#elif defined(CONFORM_MINIMAL)
#define CONFORM_NAMESPACE conform::inline minimal_mode_without_exceptions
#elif !defined(__cpp_exceptions)
#define CONFORM_NAMESPACE conform::inline without_exceptions
#else
#define CONFORM_NAMESPACE conform
#endif

// The minimal mode has nothing to link.
#if defined(CONFORM_SEPARATE_COMPILATION) && !defined(CONFORM_MINIMAL)
#define CONFORM_DETAIL_COMPILED
#endif

namespace CONFORM_NAMESPACE::detail {

#if defined(CONFORM_MINIMAL)
inline constexpr bool is_minimal = true;
#else
inline constexpr bool is_minimal = false;
#endif

// `compiled_once<&f>::call(...)` is `f(...)`, with the object first if `f` is a member. In the compiled mode a running
// program calls the copy in implementation.hpp instead, so that `f` and all that it uses stay out of the calling file.
// That header must list `f`.
template <auto Function, class = decltype(Function)>
struct compiled_once;

// In this form even an unoptimised build drops the branch that is not taken.
#if defined(CONFORM_DETAIL_COMPILED)
#define CONFORM_DETAIL_EITHER(here, there)       \
  if (CONFORM_DETAIL_IN_COMPILER()) return here; \
  return there
#else
#define CONFORM_DETAIL_EITHER(here, there) return here
#endif

template <auto Function, class R, class... Args>
struct compiled_once<Function, R (*)(Args...)> {
  CONFORM_DETAIL_EXPORT static R compiled(Args... args);
  CONFORM_DETAIL_INLINE static constexpr R call(Args... args) {
    CONFORM_DETAIL_EITHER(Function(args...), compiled(args...));
  }
};

template <auto Function, class R, class Class, class... Args>
struct compiled_once<Function, R (Class::*)(Args...)> {
  CONFORM_DETAIL_EXPORT static R compiled(Class& self, Args... args);
  CONFORM_DETAIL_INLINE static constexpr R call(Class& self, Args... args) {
    CONFORM_DETAIL_EITHER((self.*Function)(args...), compiled(self, args...));
  }
};

#undef CONFORM_DETAIL_EITHER

}  // namespace CONFORM_NAMESPACE::detail
