#pragma once

// Run-time inference: contexts, handles and registries, with no shape types and no built-in rules.
#include "conform/inference/conditions.hpp"
#include "conform/inference/context.hpp"
#include "conform/inference/registry.hpp"
