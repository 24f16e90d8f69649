#include "conform/checkpoints/tensor.hpp"
