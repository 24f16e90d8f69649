#include <conform/rules/matmul.hpp>
#include <conform/types.hpp>
#include <cstdio>

int main() {
  using conform::shape_t;
  const conform::text product = conform::ops::matmul(shape_t<"[2, 3]">{}, shape_t<"[3, 5]">{}).to_text();
  std::puts(product.c_str());
}
