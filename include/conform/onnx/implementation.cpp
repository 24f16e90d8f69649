// The source file of <conform/onnx.hpp> in the compiled mode.
#include "conform/onnx/implementation.hpp"
