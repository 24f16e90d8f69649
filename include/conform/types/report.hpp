#pragma once

#include <cstddef>

#include "conform/support/fixed_string.hpp"
#include "conform/support/text.hpp"

// Gets computed text out of the compiler. A caller writes `shape_mistake(saying<M>{}, saying<"">{})` in the very
// template that the user's line instantiates: each level in between would add three lines to Clang's output.
namespace conform::detail {

template <fixed_string Message>
struct saying {};

// The text that `Source::words()` returns.
template <class Source>
inline constexpr fixed_string<Source::words().size() + 1> words_of{Source::words().view()};

#if __cpp_static_assert >= 202306L || (defined(__clang__) && __clang_major__ >= 20)

#pragma GCC diagnostic push
#if defined(__clang__) || __GNUC__ >= 16
#pragma GCC diagnostic ignored "-Wc++26-extensions"
#endif
template <fixed_string Message>
constexpr int shape_mistake(saying<Message>, saying<"">) {
  static_assert(Message.size() == 0, Message);  // the message says what is wrong with your shapes
  return 0;
}
#pragma GCC diagnostic pop

#elif defined(__clang__)

// Clang 19 cuts template arguments at 36 characters, except where two deductions conflict.
template <fixed_string Message>
constexpr int shape_mistake(saying<Message>, saying<Message>);  // the note above says what is wrong

#else

template <fixed_string Message>
constexpr int shape_mistake(saying<Message>, saying<"">) {
  static_assert(Message.size() == 0, "the Message above says what is wrong");
  return 0;
}

#endif

}  // namespace conform::detail
