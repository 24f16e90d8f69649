#pragma once

// One-line tests of shape rules, for any test framework or for static_assert. testing/doctest.hpp has the macros.
#include "conform/types/rule.hpp"

#include "conform/testing/verify.hpp"
#include "conform/types.hpp"
