#include "conform/checkpoints/check.hpp"
