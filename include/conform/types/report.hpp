#pragma once

#include "conform/support/fixed_string.hpp"
#include "conform/support/text.hpp"

// Gets computed text out of the compiler. Name `shape_mistake<words_of<Source>>::reported` in the very template that
// the user's line instantiates: each level in between adds three lines to Clang's output.
namespace CONFORM_NAMESPACE::detail {

// The text that `Source::words()` returns.
template <class Source>
inline constexpr fixed_string<Source::words().size() + 1> words_of{Source::words().view()};

#if __cpp_static_assert >= 202306L || (defined(__clang__) && __clang_major__ >= 20)

#pragma GCC diagnostic push
#if defined(__clang__) || __GNUC__ >= 16
#pragma GCC diagnostic ignored "-Wc++26-extensions"
#endif
template <fixed_string Message>
struct shape_mistake {
  static_assert(!Message.data(), Message);
  static constexpr bool reported = true;
};
#pragma GCC diagnostic pop

#elif defined(__clang__)

// Clang 19 cuts template arguments at 36 characters, except in a constraint that failed.
template <fixed_string Message>
  requires(!Message.data())  // the line above says what is wrong
struct shape_mistake;

#else

template <fixed_string Message>
struct shape_mistake {
  static_assert(false && Message.size() > 0, "the text above says what is wrong");
  static constexpr bool reported = true;
};

#endif

}  // namespace CONFORM_NAMESPACE::detail
