#include <cstdlib>
#include <string>

#include "soundness/dice.hpp"

namespace test {
namespace {

int setting(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return value != nullptr ? std::stoi(value) : 1;
}

}  // namespace

dice::dice() : random_(static_cast<unsigned>(setting("CONFORM_SEED"))) {}

int rounds(int usual) { return usual * setting("CONFORM_ROUNDS"); }

}  // namespace test
