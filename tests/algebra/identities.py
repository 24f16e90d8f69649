"""identities.py CORPUS OUTPUT: writes the corpus as static_asserts. Equal expressions must also be one type."""
import sys
from pathlib import Path

out = ["#include <conform/algebra.hpp>", "#include <conform/types.hpp>", "using namespace conform;"]
for line in Path(sys.argv[1]).read_text().splitlines():
    if not line.startswith("#"):
        lhs, rhs, verdict, _ = line.split("\t")
        out.append(f'static_assert(compare("{lhs}", "{rhs}") == verdict::{verdict});')
        out.append(f'static_assert(std::same_as<dim_t<"{lhs}">, dim_t<"{rhs}">> == {str(verdict == "equal").lower()});')
Path(sys.argv[2]).write_text("\n".join(out) + "\n")
