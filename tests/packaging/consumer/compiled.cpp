#include <conform/contracts.hpp>
#include <conform/rules/matmul.hpp>
#include <cstdio>

#ifndef CONFORM_SEPARATE_COMPILATION
#error "the route did not turn on the compiled mode"
#endif

// Both mistakes are found at run time, so the engine words them.
int main(int argc, char**) {
  using conform::shape_t;
  const shape_t<"[2, ?]"> x{argc};
  std::puts(conform::ops::matmul.check(x, shape_t<"[3, 5]">{}).error().message().c_str());
  std::puts(conform::check_shape<"[B, 3]">(x, "x").error().message().c_str());
}
