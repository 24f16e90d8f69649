#pragma once

// Layers, combinators, parameter trees and `pseudo_call`.
#include "conform/types/rule.hpp"

#include "conform/layers/attention.hpp"
#include "conform/layers/combinators.hpp"
#include "conform/layers/dense.hpp"
#include "conform/layers/experts.hpp"
#include "conform/layers/from_rule.hpp"
#include "conform/layers/pseudo_call.hpp"
#include "conform/layers/recurrent.hpp"
#include "conform/types.hpp"
