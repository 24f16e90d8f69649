"""Writes a call for every row of the corpora, with the row's text as its types.

mistake_cases.py OUTPUT CORPUS...
"""
import json
import sys
from pathlib import Path


def call(row):
    shapes = ", ".join(f'shape_t<"{shape}">' for shape in row[2].split(";"))
    return f'check_both_stages<op<"{row[0]}", {json.dumps(row[1])}>, {shapes}>({{{", ".join(map(json.dumps, row))}}});\n'


def main(output, *corpora):
    lines = [line for corpus in corpora for line in Path(corpus).read_text().splitlines()]
    Path(output).write_text("".join(call(line.split("\t")) for line in lines if not line.startswith("#")))


main(*sys.argv[1:])
