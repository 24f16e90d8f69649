#pragma once

#include <conform/inference/registry.hpp>

#include "support/corpus.hpp"

namespace test {

// The default registry, compiled once for all the tests.
const conform::registry& rules();

// Calls of a built-in rule on real sizes, most of them valid. Fails the test if there are none.
const std::vector<row>& examples_of(const conform::registered_rule& rule);

answer answer_of(const conform::result<conform::any_shapes>& outputs);

}  // namespace test
