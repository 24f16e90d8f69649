"""Reads Meson's records of the tests.

meson_tests.py targets BUILD [NAME... | --suite SUITE | --no-suite SUITE]   what the tests so chosen need built
meson_tests.py count BUILD...   `N passed, N failed` for the last runs, counting doctest's cases one by one
"""
import json
import re
import sys
from pathlib import Path


def targets(build, names):
    info = Path(build, "meson-info")
    tests = {test["name"]: test for test in json.loads((info / "intro-tests.json").read_text())}
    files = {target["id"]: target["filename"] for target in json.loads((info / "intro-targets.json").read_text())}
    print("build.ninja")
    if names[:1] in (["--suite"], ["--no-suite"]):
        wanted = names[0] == "--suite"
        names = [name for name, test in tests.items() if (f"conform:{names[1]}" in test["suite"]) == wanted]
    for name in names or tests:
        if name not in tests:
            sys.exit(f"No test is named {name}. There are: {' '.join(sorted(tests))}")
        for target in tests[name]["depends"]:
            print(Path(files[target][0]).relative_to(Path(build).resolve()))


def count(builds):
    passed = failed = 0
    for build in builds:
        log = Path(build, "meson-logs", "testlog.json")
        if not log.exists():  # the build failed
            failed += 1
            continue
        for line in log.read_text().splitlines():
            test = json.loads(line)
            cases = re.search(r"test cases: *\d+ \| *(\d+) passed \| *(\d+) failed", test.get("stdout", ""))
            ok = test["result"] == "OK"
            passed += int(cases[1]) if cases else ok
            failed += max(int(cases[2]) if cases else 0, not ok)
    print(f"{passed} passed, {failed} failed")


if sys.argv[1] == "targets":
    targets(sys.argv[2], sys.argv[3:])
else:
    count(sys.argv[2:])
