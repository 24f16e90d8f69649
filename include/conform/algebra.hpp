#pragma once

// Comparing size expressions.
#include "conform/inference/compare.hpp"
