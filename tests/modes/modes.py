"""modes.py TEST COMPILER [FLAG...]: builds the programs beside this script in several modes, and compares them."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

test, *compiler = sys.argv[1:]
here = Path(__file__).resolve().parent
folder = tempfile.TemporaryDirectory()
COMPILED, MINIMAL = "-DCONFORM_SEPARATE_COMPILATION", "-DCONFORM_MINIMAL"
ENGINE = r"solver|explainer|algebra"
HEAP = r"operator new|operator delete|malloc"


def run(*command, check=True):
    return subprocess.run(command, cwd=folder.name, capture_output=True, text=True, check=check)


def build(output, *arguments):
    arguments = [here / word if word.endswith(".cpp") else word for word in arguments]
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Werror", *arguments, "-o", output], cwd=folder.name, check=True)
    return output


def require(holds, what):
    print(("ok: " if holds else "FAILED: ") + what)
    if not holds:
        sys.exit(1)


def uses(pattern, file):
    return re.search(pattern, run("nm", "-C", file).stdout)


def weight(case, *flags):
    """Bytes of code and data."""
    build("case.o", "costs.cpp", f"-DCASE={case}", "-c", f"-fmacro-prefix-map={here}/=", *flags)
    return sum(map(int, run("size", "case.o").stdout.splitlines()[1].split()[:2]))


def messages():
    whole = run(build("./whole", "messages.cpp")).stdout
    engine = build("engine.o", "../../include/conform/implementation.cpp", COMPILED, "-c")
    parted = build("parted.o", "messages.cpp", COMPILED, "-c")
    require(whole.count("\n") > 10 and "would fit" in whole, "the sample fails in many ways")
    require(run(build("./parted", parted, engine)).stdout == whole, "the compiled mode says the same")
    require(not uses(r"solver::judge_equal|explainer::explain|algebra::normalise", parted), "and leaves the engine out")

    main = build("main.o", "part.cpp", "-DMAIN", COMPILED, "-c")
    for flags in [], ["-fno-exceptions"], [MINIMAL]:
        other = build("other.o", "part.cpp", "-c", *flags)
        for order in (other, main), (main, other):
            require(run(build("./mixed", *order, engine), check=False).returncode == 0, f"{order} with {flags} works")
    said = run("./mixed", "uncaught", check=False).stderr
    require(re.search(r"part\.cpp:\d+: matmul: b axis 0 must be 2 but is 9", said), "an uncaught error shows its line")

    library = build("./libpart.so", "part.cpp", "-DSHARED", "-shared", "-fPIC", "-fvisibility=hidden")
    program = build("./shared", "part.cpp", "-DMAIN", "-DSHARED", "-fvisibility=hidden", COMPILED, engine, library)
    require(run(program, check=False).returncode == 0, "a library with hidden symbols shares the default registry")


def sizes():
    for case, name, most in (1, "a typed call", 1000), (2, "with_shape", 4000):
        size = weight(case, "-O2", COMPILED)
        require(size <= most, f"compiled mode, {name}: {size} bytes")
    lean = "-Os", "-fno-exceptions", MINIMAL
    extra = -weight(3, *lean) + weight(2, *lean)
    require(extra <= 2000 and not uses(f"{ENGINE}|{HEAP}", "case.o"), f"minimal mode: {extra} bytes more than by hand")
    for case, name in (4, "making a shape"), (5, "fits"):
        size = weight(case, "-O2")
        require(not uses(ENGINE, "case.o"), f"header-only, {name}: {size} bytes and no engine")
    for level in "-O0", "-Os":
        program = build("./minimal", "minimal.cpp", level, "-fno-exceptions", MINIMAL)
        require(run(program, check=False).returncode == 0, f"minimal mode reports failures at {level}")
        require(not uses(f"{ENGINE}|{HEAP}", program), "with no engine and no heap")


{"messages": messages, "sizes": sizes}[test]()
