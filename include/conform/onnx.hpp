#pragma once

// Reads an ONNX model and infers its shapes. It needs protozero, and exceptions.
//
// In the compiled mode this header has only declarations, and one source file of the program includes
// <conform/onnx/implementation.hpp>. Only that file needs protozero.
#include "conform/onnx/model.hpp"

#if !defined(CONFORM_SEPARATE_COMPILATION)
#include "conform/onnx/implementation.hpp"
#endif
