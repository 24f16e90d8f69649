// The one source file of the compiled mode.
#include "conform/implementation.hpp"
