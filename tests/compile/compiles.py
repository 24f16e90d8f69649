"""compiles.py SOURCE COMPILER [FLAG...]: passes if the static_asserts of SOURCE hold, under the default limits."""
import subprocess
import sys

source, *compiler = sys.argv[1:]
sys.exit(subprocess.run([*compiler, "-fsyntax-only", source]).returncode)
