"""join.py OUTPUT FILE...: joins sources into one, so that what they all include is parsed and compiled once.

Their includes go to the top, with any FILE that is a header. Each source gets a namespace of its own, unless it holds
something that must be global. Errors name the original files.
"""
import re
import sys
from pathlib import Path

INCLUDE = re.compile(r'^#include (<.*>|".*\.hpp").*$', re.M)
GLOBAL = re.compile(r"^(template <>|BOOST_HANA_ADAPT|namespace (conform|test)\b|\S.* operator new\()", re.M)
# After #line, GCC takes the source for a header, where anonymous namespaces are suspect.
START = '#ifndef __clang__\n#pragma GCC diagnostic ignored "-Wsubobject-linkage"\n#endif\n'

output, *files = (Path(argument).resolve() for argument in sys.argv[1:])
includes, enclosed, bare = [], [], []
for number, file in enumerate(files):
    text = f'#include "{file}"' if file.suffix == ".hpp" else file.read_text()
    includes += [f"#include {name}\n" for name in INCLUDE.findall(text)]
    body = f'#line 1 "{file}"\n{INCLUDE.sub("", text)}\n'
    if GLOBAL.search(text):
        bare.append(body)
    else:
        enclosed.append(f"namespace source_{number} {{\n{body}}}\n")

# The bare ones come last, so that their using-directives reach no other.
output.write_text("".join([START, *dict.fromkeys(includes), *enclosed, *bare]))
