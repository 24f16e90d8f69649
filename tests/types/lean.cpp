// Built with -fno-exceptions -fno-rtti -DNDEBUG. A failed call must print its diagnostic and abort.
#include <conform/conform.hpp>
#include <csignal>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

using namespace conform;

namespace {

int allocations = 0;

// Neither a typed call nor a fresh context on known sizes allocates.
bool allocates_nothing(int batch) {
  const auto by_ranks = [](int rows) { return ops::matmul.fits(any_shape{rows, 128}, any_shape{128, 10}); };
  if (!by_ranks(1)) return false;  // the first call makes the plan
  const int before = allocations;
  const auto product = ops::matmul.check(shape_t<"[B,?]">{batch, 128}, shape_t<"[128,512]">{});
  context c;
  const auto state = [&] { return c.make_shape({batch, 128}); };
  const auto vector = [&](int size) { return c.make_shape({size}); };
  const auto outputs =
      c.apply(ops::block_lstm, {c.make_shape({}), c.make_shape({20, batch, 64}), state(), state(),
                                c.make_shape({192, 512}), vector(128), vector(128), vector(128), vector(512)});
  return by_ranks(batch) && product && outputs && c.apply(ops::matmul, {state(), c.make_shape({128, 10})}) &&
         allocations == before;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main() {
  if (!allocates_nothing(32)) return 4;

  const shape_t<"[B,128]"> x{3};
  const shape_t<"[?,512]"> w{100};
  const auto checked = ops::matmul.check(x, w);
  if (checked || infer("matmul", "-", "[3,128];[100,512]")) return 1;

  int ends[2];
  if (pipe(ends) != 0) return 2;
  if (fork() == 0) {
    dup2(ends[1], STDERR_FILENO);
    ops::matmul(x, w);
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  wait(&status);
  char printed[4096]{};
  const bool said = read(ends[0], printed, sizeof printed - 1) > 0 &&
                    std::string(printed).ends_with(": " + std::string(checked.error().message()) + "\n") &&
                    std::string(printed).find("lean.cpp:") != std::string::npos;
  return said && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? 0 : 3;
}
