"""check_docs.py PAGE COMPILER [FLAG...]: compiles the C++ in a Markdown page and checks the output that it quotes.

The `cpp` blocks of a page are joined into one program, which is run if it has a main. Each `output` block must appear in
what it prints. A `cpp error` block, added to the blocks above it, must not compile, and the `output` block after it
must appear in what the compiler says. Links to other files must lead somewhere.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

page, *compiler = sys.argv[1:]
markdown = Path(page).read_text()
blocks = re.findall(r"^```([\w ]*)\n(.*?)^```$", markdown, re.M | re.S)
faults = []


def build(source, *flags):
    return subprocess.run([*compiler, *flags, "-x", "c++", "-"], input=source, capture_output=True, text=True)


program, printed = "", []
for (kind, body), (before, _), (_, after) in zip(blocks, [("", "")] + blocks, blocks[1:] + [("", "")]):
    if kind == "cpp":
        program += body
    elif kind == "cpp error":
        said = build(program + body, "-fsyntax-only")
        if said.returncode == 0 or not after.strip() or after.strip() not in said.stderr:
            faults.append(f"this block does not fail as the page says:\n{body}{said.stderr}")
    elif kind == "output" and before != "cpp error":
        printed.append(body)

with tempfile.TemporaryDirectory() as folder:
    runs = "int main(" in program
    built = build(program, *(["-o", f"{folder}/page"] if runs else ["-fsyntax-only"]))
    if built.returncode != 0:
        faults.append(built.stderr)
    else:
        ran = subprocess.run([f"{folder}/page"], capture_output=True, text=True, cwd=folder) if runs else built
        faults += [f"the program failed:\n{ran.stderr}"] if ran.returncode != 0 else []
        faults += [f"quoted:\n{quote}printed:\n{ran.stdout}" for quote in printed if quote not in ran.stdout]

prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", markdown, flags=re.M | re.S)
for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
    faults += [] if (Path(page).parent / link).exists() else [f"broken link: {link}"]

print("\n".join(faults) or f"{len(blocks)} blocks checked")
sys.exit(1 if faults else 0)
