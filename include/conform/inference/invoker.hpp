#include "conform/inference/context.hpp"
