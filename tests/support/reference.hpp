#pragma once

#include <conform/inference/registry.hpp>

#include "support/corpus.hpp"

namespace test {

// The default registry, compiled once for all the tests.
const conform::registry& rules();

answer answer_of(const conform::result<conform::any_shapes>& outputs);

}  // namespace test
