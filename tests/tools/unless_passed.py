"""unless_passed.py STAMP SCRIPT ARGUMENT...: runs a test script that compiles something, unless nothing has changed.

A pass is remembered for the same headers, the same arguments, and the same contents of any files that they name.
"""
import hashlib
import subprocess
import sys
from pathlib import Path

stamp, *command = sys.argv[1:]
root = Path(__file__).resolve().parents[2]
digest = hashlib.sha256(repr(command).encode())
for file in [*sorted((root / "include").rglob("*.hpp")), *filter(Path.is_file, map(Path, command))]:
    digest.update(file.read_bytes())

if Path(stamp).exists() and Path(stamp).read_text() == digest.hexdigest():
    print("passed before, and nothing has changed")
elif subprocess.run([sys.executable, *command]).returncode == 0:
    Path(stamp).write_text(digest.hexdigest())
else:
    sys.exit(1)
