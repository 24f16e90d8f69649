#pragma once

// The tensors that need no adapter.
#include "conform/types/rule.hpp"

#include "conform/contracts/arrays.hpp"
#include "conform/contracts/pointer.hpp"
