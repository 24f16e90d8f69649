"""macros.py INCLUDE COMPILER [FLAG...]: compiles every header after the macros of <complex.h>, Qt and <windows.h>.

Other libraries' headers come first, since conform cannot protect them. With CONFORM_NO_EXTENSIONS, no built-in or
attribute of GCC may be left in conform's own.
"""
import re
import subprocess
import sys
from pathlib import Path

include, *compiler = sys.argv[1:]
headers = sorted(Path(include).glob("conform/**/*.hpp"))
texts = {header: header.read_text() for header in headers}

extension = re.compile(r"__builtin_|__atomic_|__attribute__|gnu::|\b__is_")
with_extensions = [str(h) for h in headers if h.name != "compiler.hpp" and extension.search(texts[h])]
if with_extensions:
    sys.exit(f"Use the macros of support/compiler.hpp in {', '.join(with_extensions)}")

# An adapter needs its library, and the parts of a context come through context.hpp.
headers = [h for h in headers if h.parent.name != "adapters" and not h.name.startswith("context_")]
others = sorted({line for header in headers for line in re.findall(r"^#include <.*?>", texts[header], re.M)})
source = "\n".join(others) + """
#include <complex.h>
#define slots
#define signals public
#define emit
#define foreach Q_FOREACH
#define forever for (;;)
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
int cell;
""" + "".join(f'#include "{header}"\n' for header in headers) + """
#ifndef I
#error <complex.h> should have defined it
#endif
constexpr auto model = conform::layers::recurrent(conform::layers::lstm_cell(8));
static_assert(conform::accepts<conform::layers::as_rule<model>, conform::shape_t<"[T,B,4]">>);
"""
flags = ["-std=gnu++20", "-I" + include, "-Wall", "-Wextra", "-Wshadow", "-Werror", "-DCONFORM_NO_EXTENSIONS"]
sys.exit(subprocess.run([*compiler, *flags, "-fsyntax-only", "-xc++", "-"], input=source, text=True).returncode)
