#include "conform/notation/element_type.hpp"
