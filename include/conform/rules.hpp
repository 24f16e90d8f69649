#pragma once

// Every built-in rule, `op` and `infer`.
#include "conform/types/rule.hpp"

#include "conform/rules/builtin.hpp"
#include "conform/types.hpp"
