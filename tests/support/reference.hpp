#pragma once

#include <conform/inference/registry.hpp>

namespace test {

// The default registry, compiled once for all the tests.
const conform::registry& rules();

}  // namespace test
