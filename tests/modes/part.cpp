// Half of a program, built once for each mode or as a shared library. With MAIN it is the other half.
#include <conform/rules/builtin.hpp>
#include <conform/types.hpp>

#define VISIBLE __attribute__((visibility("default")))

VISIBLE bool works_elsewhere(int size);

#if !MAIN
bool works_elsewhere(int size) {
#if SHARED
  if (!conform::default_registry().add("twice(a: [N]) -> [2*N]")) return false;
#endif
  return conform::shape_t<"[B,B]">{size, size}[0] == size;
}
#else
int main(int count, char**) {
  if (!works_elsewhere(count)) return 1;
#if SHARED
  if (!conform::infer("twice", "-", "[3]")) return 2;
#endif
  try {
    conform::shape_t<"[B,B]">{count, 4};
  } catch (const conform::shape_error& error) {
    if (count == 1) return error.error().kind == conform::error_kind::size ? 0 : 3;
  }
  conform::ops::matmul(conform::shape_t<"[?]">{count}, conform::shape_t<"[9]">{});  // uncaught
  return 4;
}
#endif
