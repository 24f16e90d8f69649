#include "conform/checkpoints/report.hpp"
