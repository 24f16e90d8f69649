#include "conform/diagnostics/diagnostic.hpp"
