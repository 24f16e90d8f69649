"""tidy.py JOINED FILE... -- FLAG...: runs clang-tidy once on all the files, which it first joins into JOINED."""
import re
import subprocess
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[1]
dashes = sys.argv.index("--")
joined, *files = sys.argv[1:dashes]
subprocess.run([sys.executable, root / "tests/tools/join.py", joined, *files], check=True)
command = ["clang-tidy-19", "--quiet", f"--config-file={root}/.clang-tidy", joined, *sys.argv[dashes:]]
done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
lines = Path(joined).read_text().splitlines()


def original(place):
    """clang-tidy ignores #line when it says where a finding is."""
    for distance, line in enumerate(reversed(lines[: int(place[1])])):
        if start := re.fullmatch(r'#line 1 "(.*)"', line):
            return f"{start[1]}:{distance}:"
    return place[0]


print(re.sub(rf"\S*{re.escape(Path(joined).name)}:(\d+):", original, done.stdout), end="")
sys.exit(done.returncode)
