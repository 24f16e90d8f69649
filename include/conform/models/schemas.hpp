#include "conform/checkpoints/schemas.hpp"
