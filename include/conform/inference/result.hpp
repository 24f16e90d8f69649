#include "conform/diagnostics/result.hpp"
