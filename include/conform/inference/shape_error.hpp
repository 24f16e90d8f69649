#include "conform/diagnostics/shape_error.hpp"
