// Built with -fno-exceptions -fno-rtti -DNDEBUG. A failed call must print its diagnostic and abort.
#include <conform/conform.hpp>
#include <csignal>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

using namespace conform;

int main() {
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
  char printed[256]{};
  const bool said =
      read(ends[0], printed, sizeof printed - 1) > 0 && printed == std::string(checked.error().message()) + "\n";
  return said && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? 0 : 3;
}
