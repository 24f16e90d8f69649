#include "conform/checkpoints/safetensors.hpp"
