"""Prints the source of each graph in the tests' tables, one on a line, for onnx_seeds.cpp."""
import re
from pathlib import Path

for file in sorted(Path(__file__).parent.parent.glob("onnx/*.cpp")):
    joined = re.sub(r'"\s+"', "", file.read_text())
    print(*re.findall(r'\{"([^"\n]* ->[^"\n]*)",', joined), sep="\n")
