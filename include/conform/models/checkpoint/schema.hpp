#include "conform/checkpoints/schema.hpp"
