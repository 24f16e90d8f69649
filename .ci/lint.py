"""lint.py BUILD JOBS FILE...: compiles each public header alone, and runs clang-tidy on each source."""
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror".split()
build, jobs, *files = sys.argv[1:]
database = json.loads(Path(build, "compile_commands.json").read_text())
built = {Path(build, entry["file"]).resolve() for entry in database}
adapters = Path(f"{build}-adapters", "compile_commands.json")
optional = {Path(entry["file"]).name for entry in json.loads(adapters.read_text())} if adapters.exists() else set()
# Where the build found the libraries that the adapters wrap.
system = sorted({word for entry in database for word in shlex.split(entry["command"]) if word.startswith("-isystem/")})
flags = ["-std=c++20", "-Iinclude", "-Itests", *system]


def command(file):
    if file.startswith("include/"):
        return ["g++", *flags, *WARNINGS, "-fsyntax-only", "-include", file, "-x", "c++", "/dev/null"]
    if "/adapters/optional/" in file:
        return ["clang-tidy-19", "--quiet", "-p", f"{build}-adapters", file]
    if Path(file).resolve() in built:
        # xtensor 0.24 predates Clang 19's matching of template template arguments.
        extra = ["-fno-relaxed-template-template-args", "-Wno-deprecated"] if "xtensor" in file else []
        return ["clang-tidy-19", "--quiet", "-p", build, *(f"--extra-arg={flag}" for flag in ["-Werror", *extra]), file]
    return ["clang-tidy-19", "--quiet", file, "--", *flags, *WARNINGS, "-DMISTAKE=0"]


def passes(file):
    done = subprocess.run(command(file), capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{file}:\n{done.stdout}{done.stderr}", file=sys.stderr)
    return done.returncode == 0


# clang-tidy sees headers through the sources that include them.
wanted = [file for file in files if file.startswith("include/") or file.endswith(".cpp")]
# These need the libraries of .ci/adapters. Clang cannot parse libtorch 1.13 as C++20, so that is left to GCC there.
wanted = [file for file in wanted if "/adapters/optional/" not in file or Path(file).name in optional]
wanted = [file for file in wanted if Path(file).stem != "libtorch"]
with ThreadPoolExecutor(int(jobs)) as pool:
    results = list(pool.map(passes, wanted))
print(f"lint: {results.count(False)} of {len(results)} files have findings", file=sys.stderr)
sys.exit(0 if all(results) else 1)
