// Precompiled for the doctest suites. A test still includes what it uses, since the linter reads it without this.
#include <conform/conform.hpp>
#include <doctest/doctest.h>
#include <map>
#include <ostream>
#include <random>
#include <string>
#include <vector>
