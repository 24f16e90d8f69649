#include "conform/notation/any_shape.hpp"
