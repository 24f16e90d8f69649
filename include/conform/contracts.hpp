#pragma once

// Checks on real tensors and on nested state.
#include "conform/types/rule.hpp"

#include "conform/contracts/checked.hpp"
#include "conform/contracts/mdspan.hpp"
#include "conform/contracts/nested.hpp"
#include "conform/contracts/nested_map.hpp"
#include "conform/contracts/owned.hpp"
#include "conform/contracts/scope.hpp"
#include "conform/contracts/tensors.hpp"
#include "conform/contracts/tree.hpp"
#include "conform/contracts/with_shape.hpp"
#include "conform/rules/regroup.hpp"
#include "conform/types.hpp"
