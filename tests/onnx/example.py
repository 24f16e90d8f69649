"""example.py PROGRAM EXPORTS PAGE: runs infer_onnx as a user would, and checks the sessions that the page quotes."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

program, exports, page = (Path(argument).resolve() for argument in sys.argv[1:])


def run(*arguments):
    return subprocess.run([program, *arguments], cwd=exports, capture_output=True, text=True)


sessions = re.findall(r"^\$ docs/examples/run infer_onnx tests/data/onnx/(.*)\n((?:(?![$`]).*\n)*)", page.read_text(), re.M)
assert sessions
for command, quoted in sessions:
    done = run(*command.split())
    assert done.stdout + done.stderr == quoted, f"{command} printed:\n{done.stdout}{done.stderr}"

for status, arguments in [
    (0, "unet_ts.onnx"),
    (0, "--help"),
    (0, "--tensors unet_ts.onnx batch=1 height=8 width=12"),
    (1, "unet_ts.onnx height=30"),
    (1, "absent.onnx"),
    (1, "unet_ts.tsv"),
    (2, ""),
    (2, "unet_ts.onnx --tensor"),
    (2, "unet_ts.onnx --tensors --rule"),
    (2, "unet_ts.onnx height"),
    (2, "unet_ts.onnx height=-4"),
    (2, "unet_ts.onnx height=4px"),
    (2, "unet_ts.onnx hieght=4"),
]:
    done = run(*arguments.split())
    assert done.returncode == status and bool(done.stderr) == (status != 0), (arguments, done)

assert run("unet_ts.onnx", "--outputs", "batch=3").stdout == "65\tf32[3,2,height,width]\n"
assert "/MaxPool_output_0\tf32[batch,5,height/2,width/2]\n" in run("unet_ts.onnx", "--tensors").stdout

with tempfile.TemporaryDirectory() as folder:
    hostile = Path(folder, "hostile.onnx")
    hostile.write_bytes((exports / "unet_ts.onnx").read_bytes().replace(b"image", b"\x1b[\t\n."))
    for option in [], ["--tensors"]:
        assert "<0x1B>[<0x09><0x0A>." in run(hostile, *option).stdout
