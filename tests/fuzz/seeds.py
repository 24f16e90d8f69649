"""seeds.py TARGET DIRECTORY: writes the first inputs of a fuzz target, most of them from the corpora."""
import re
import struct
import sys
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"


def rows(pattern):
    lines = (line for file in sorted(DATA.glob(pattern)) for line in file.read_text().splitlines())
    return [line.split("\t") for line in lines if not line.startswith("#")]


def with_names(inputs):
    """The same shapes with names, expressions and unknowns among their sizes."""
    return re.sub(r"\b[3-6]\b", lambda size: {"3": "B", "4": "2*T", "5": "?", "6": "H=6"}[size[0]], inputs)


def calls(op=None):
    found = [row for row in rows("pytorch_*.tsv") + rows("tensorflow_*.tsv") if op in (None, row[0])]
    found = found if op else found[::8]
    return found + [[name, given, with_names(inputs), expected] for name, given, inputs, expected in found]


def quoted(attributes):
    return attributes.split('"')[1:3]


SIGNATURES = [
    ["cell(x: [B, I], h: [B, H], w: [I + H, 4*H], b: [4*H]) -> h: [B, H]", "[2,3];[2,T];[T+3,4*T];[?]"],
    ["f(x: E[...batch, I], w: E[O, I], bias?: [O]) -> E[...batch, O]", "f32[B,T,8];f32[?,8];-"],
    ["g(ids: int[N=3, ...], rest...: [2*N+1]) -> (a: [N//2, max(N,K)], more...)", "i32[3,4];[7];?"],
    ["h(x: [H*D, (L-1)//2+1], y: [H, L%3]) -> [D/2]; [min(H,L)]", "[A*B=12,5];[A,?]"],
]
CHECKPOINTS = [
    ["(model.|)e.w: [V, D]\nl.{n}.up: [4*D, D]\nl.{n}.b?: [1, ?] buffer", "e.w", "[9,2]", "l.0.up", "[8,2]", "l.1.up", "[8,3]"],
    ["head: [V, D] if untied\nq: f32[H*K, D]\nD = H*K", "head", "[5,6]", "q", "f32[6,6]", "extra", "[]"],
    ["a.{i}.x.{j}: [A+B, B//2]\nc: [B]", "m.a.0.x.0", "[7,2]", "m.a.1.x.2", "[7,2]", "m.c", "[4]"],
    ["{i}.w: [D] or [D,1] if i < k\n{i}.{e}.x: [e] unless i < k\nD <= k\nignore z", "0.w", "[1]", "1.0.x", "[1]", "z", "[]"],
    ["{i}.w: [D] if i not in l and a\nh: [2*D], copy if t\nD from d or len(x) else 2\nm is a|*b", "0.w", "[3]", "h", "[6]"],
]
CONFIGS = [
    ['{"d": 2, "t": true, "l": [1], "m": "ab", "x": {"a": [null, 1.5]}}', *CHECKPOINTS[-1]],
    ['{"k": 2, "i": 4, "e": 2, "D": 1}', *CHECKPOINTS[-2]],
]


def gguf():
    """A header with a number, a text, two lists, and two tensors, as text with one character for each byte."""

    def item(name, layout, *values):
        return struct.pack(f"<Q{len(name)}s{layout}", len(name), name, *values)

    out = b"GGUF" + struct.pack("<IQQ", 3, 2, 4) + item(b"general.alignment", "II", 4, 8) + item(b"a", "IQ1s", 8, 1, b"x")
    out += item(b"b", "IIQQ1s", 9, 8, 1, 1, b"y") + item(b"c", "IIQhh", 9, 3, 2, -1, 1)
    out += item(b"w", "IQQIQ", 2, 32, 1, 2, 0) + item(b"v", "IQIQ", 1, 2, 0, 24)
    return (out + bytes(40)).decode("latin-1")


CONTRACTS = [
    ["[B, D]", "[4,512]", "f32[D, 4*H]", "f32[512,256]", "[B, H+1]", "[4,64]"],
    ["[...batch, I+H]", "[2,3,7]", "int[...batch, H=3]", "i32[2,3,3]", "[..., I//2, ?]", "[2,9]"],
]
SHAPES = ["f32[B=2,?,T+1]", "(2, None)", "torch.Size([2, 3])", "TensorShape(None)", "i8?", "[P+T=7,P=3,2*T]"]

SEEDS = {
    "shapes": lambda: [[shape] for shape in SHAPES] + [[f"[{row[0]},{row[1]}]"] for row in rows("algebra.tsv")],
    "expressions": lambda: [row[:2] for row in rows("algebra.tsv")],
    "signatures": lambda: SIGNATURES,
    "attributes": lambda: [row[:3] for row in calls()],
    "einsum": lambda: [[quoted(row[1])[0], row[2]] for row in calls("einsum")],
    "rearrange": lambda: [[*quoted(row[1]), row[2]] for row in calls("rearrange")],
    "contracts": lambda: CONTRACTS,
    "checkpoints": lambda: CHECKPOINTS,
    "gguf": lambda: [[gguf()]],
    "configs": lambda: CONFIGS,
    "expectations": lambda: calls() + [["stack", "-", "[2];?", "[2,d0_0|?]|in0", "[B,-1]"]],
}

target, directory = sys.argv[1:]
if target not in SEEDS:
    sys.exit(f"No target is named {target}. There are: {' '.join(SEEDS)}")
Path(directory).mkdir(parents=True, exist_ok=True)
for index, fields in enumerate(SEEDS[target]()):
    Path(directory, f"seed{index}").write_text("\t".join(fields), "latin-1" if target == "gguf" else "utf-8")
