#pragma once

#include <conform/types.hpp>

namespace test {

// Whether a typed call gives the type `Expected`, and does so by a plan instead of running the rule at run time.
template <class Expected, auto Rule, class... Args>
inline constexpr bool plans = std::same_as<conform::infer_t<Rule, Args...>, Expected> &&
                              !conform::detail::analysis_for<decltype(Rule), Args...>::made.runs_engine &&
                              conform::detail::analysis_for<decltype(Rule), Args...>::made.missing_output < 0;

}  // namespace test
