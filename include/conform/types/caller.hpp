#pragma once

#include <source_location>
#include <type_traits>

#include "conform/support/build_mode.hpp"

// Lets a function take any number of arguments and still learn its caller's file and line. A parameter after a pack
// cannot have a default, so there are twelve before it, and each that the caller leaves out is their location.
// A caller who passes a location ends the arguments with it.
#define CONFORM_DETAIL_EACH(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11)
#define CONFORM_DETAIL_DECLARE(i) class A##i = std::source_location
#define CONFORM_DETAIL_TYPE(i) A##i
#define CONFORM_DETAIL_TAKE(i) [[maybe_unused]] const A##i& a##i = std::source_location::current()
#define CONFORM_DETAIL_NAME(i) a##i

#define CONFORM_DETAIL_TEMPLATE template <CONFORM_DETAIL_EACH(CONFORM_DETAIL_DECLARE), class... More>
#define CONFORM_DETAIL_PARAMETERS CONFORM_DETAIL_EACH(CONFORM_DETAIL_TAKE), [[maybe_unused]] const More&... more
#define CONFORM_DETAIL_TYPES CONFORM_DETAIL_EACH(CONFORM_DETAIL_TYPE), More...
#define CONFORM_DETAIL_ARGUMENTS CONFORM_DETAIL_EACH(CONFORM_DETAIL_NAME), more..., std::source_location()

// The same for perfect forwarding.
#define CONFORM_DETAIL_TAKE_ANY(i) [[maybe_unused]] A##i&& a##i = std::source_location::current()
#define CONFORM_DETAIL_FORWARD(i) static_cast<A##i&&>(a##i)
#define CONFORM_DETAIL_ANY_PARAMETERS CONFORM_DETAIL_EACH(CONFORM_DETAIL_TAKE_ANY), [[maybe_unused]] More&&... more
#define CONFORM_DETAIL_FORWARDED \
  CONFORM_DETAIL_EACH(CONFORM_DETAIL_FORWARD), static_cast<More&&>(more)..., std::source_location()

namespace CONFORM_NAMESPACE::detail {

template <class T>
concept is_location = std::is_same_v<std::remove_cvref_t<T>, std::source_location>;

template <class List, class... Rest>
struct before_location {
  using type = List;
};
template <template <class...> class List, class... Given, class Next, class... Rest>
struct before_location<List<Given...>, Next, Rest...> : before_location<List<Given..., Next>, Rest...> {};
// A specialisation of its own, since nvcc misjudges the opposite constraint on the one above.
template <template <class...> class List, class... Given, is_location Next, class... Rest>
struct before_location<List<Given...>, Next, Rest...> {
  using type = List<Given...>;
};

// `List` with the types of the arguments that the caller gave added to it.
template <class List, class... Types>
using with_given = typename before_location<List, Types...>::type;

}  // namespace CONFORM_NAMESPACE::detail
