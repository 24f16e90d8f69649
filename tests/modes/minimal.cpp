// Built with CONFORM_MINIMAL and without exceptions. modes.py also requires that it links no heap and no engine.
#include <conform/core.hpp>
#include <conform/rules/matmul.hpp>
#include <csetjmp>
#include <cstdio>
#include <span>

using namespace conform;

namespace {

std::jmp_buf resume;
shape_failure handled;
int wrong = 0;

void expect(const shape_failure& got, const shape_failure& wanted, unsigned line) {
  const bool same = got.kind == wanted.kind && got.rule == wanted.rule && got.expected == wanted.expected &&
                    got.actual == wanted.actual && got.where.line() == line;
  if (!same) std::printf("line %u: got another failure\n", line);
  wrong += same ? 0 : 1;
}

[[gnu::noinline]] shape_failure failure_of(const auto& action) {
  handled = {};
  if (setjmp(resume) == 0) action();
  return handled;
}

#define EXPECT_HANDLED(call, ...) expect(failure_of([&] { call; }), {__VA_ARGS__}, __LINE__)
#define EXPECT_RESULT(call, ...) expect((call).error(), {__VA_ARGS__}, __LINE__)

}  // namespace

int main(int count, char**) {
  set_failure_handler([](const shape_failure& failure) {
    handled = failure;
    std::longjmp(resume, 1);
  });
  float memory[41]{};
  const std::span<float> samples(memory, static_cast<std::size_t>(40 + count));
  const shape_t<"[B,?]"> x{2, 127 + count};
  const shape_t<"[100,8]"> w;

  EXPECT_HANDLED(ops::matmul(x, w), error_kind::size, "matmul", 128, 100);
  EXPECT_RESULT(ops::matmul.check(x, w), error_kind::size, "matmul", 128, 100);
  EXPECT_HANDLED(with_shape<"[40*T]">(samples), error_kind::divisibility, "contract", 40, 41);
  EXPECT_RESULT(check_shape<"[8]">(samples), error_kind::size, "contract", 8, 41);
  EXPECT_HANDLED(dim<"T">(-count), error_kind::lower_bound, "shape", 0, -1);
  constexpr auto copy = checked<"copy(from: [N], to: [N]; N)">([](const float*, float*, std::int64_t) {});
  const auto rows = view_as(samples.first(40), shape_from(dim<"T<=8">(5), dim<8>()));
  EXPECT_HANDLED(copy(rows[0], rows[1], 9), error_kind::size, "copy", 9, 8);
  EXPECT_HANDLED(rows.narrow(3, 2 + count), error_kind::lower_bound, "narrow", 6, 5);
  EXPECT_HANDLED(dim<"T<=8">(8 + count), error_kind::upper_bound, "shape", 8, 9);
  wrong += fits<"[40*T]">(samples) || !fits<"[40*T]">(samples.first(40)) ? 1 : 0;
  wrong += ops::matmul.fits(x, w) || !ops::matmul.fits(x, shape_t<"[128,8]">{}) ? 1 : 0;
  return wrong;
}
