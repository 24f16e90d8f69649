// Calls on `any_shape`s are planned at run time, in a cache that threads share.
#include <conform/conform.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <random>
#include <string>
#include <thread>
#include <vector>

using namespace conform;

namespace {

any_shape random_shape(std::mt19937& random) {
  any_shape shape = any_shape::scalar(random() % 4 == 0 ? element_type::f32 : element_type::unspecified);
  for (auto rank = random() % 5; rank > 0; --rank) shape.push_back(static_cast<std::int64_t>(random() % 3));
  return shape;
}

template <class Result>
std::string said(const Result& r) {
  return r ? to_string(*r) : std::string(r.error().message());
}

// There are more combinations of ranks and element types than a cache holds.
std::string disagreements(unsigned seed) {
  std::mt19937 random(seed);
  std::string found;
  const auto compare = [&](const auto& rule, const auto&... shapes) {
    const std::string typed = said(rule.check(shapes...));
    const std::string inferred = said(infer(rule, {shapes...}));
    if (typed != inferred) found.append(typed).append(" but infer gives ").append(inferred).append("\n");
  };
  for (int i = 0; i < 300; ++i) {
    const any_shape a = random_shape(random);
    const any_shape b = random_shape(random);
    const auto axis = static_cast<std::int64_t>(random() % 4) - 2;
    compare(ops::matmul, a, b);
    compare(ops::broadcast, a, b);
    compare(ops::concat.with({.axis = axis}), a, b);
    compare(ops::reshape.with({.shape = {axis, 2}}), a);
    compare(ops::reduce.with({.axes = {axis}, .keepdims = random() % 2 == 0}), a);
  }
  return found;
}

}  // namespace

TEST_CASE("plans that several threads make at once agree with the engine") {
  std::vector<std::string> found(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (unsigned i = 0; i < found.size(); ++i) threads.emplace_back([&found, i] { found[i] = disagreements(i); });
  }
  for (const std::string& each : found) CHECK(each == "");
}
