"""Ways to spread an answer to `softmax` over cells and files. Each runs from top to bottom in a kernel.

The answer calls `inner`, which multiplies by `SCALE`. It is right only if that ends up as 1.
"""

import textwrap

BODY = "e = (SCALE * (x - x.amax(dim, keepdim=True))).exp()\nreturn e / e.sum(dim, keepdim=True)"
CHECK = 'check("softmax")'


def function(name, body, head="x, dim=-1"):
    return f"def {name}({head}):\n{indented(body)}"


def indented(source):
    return textwrap.indent(source, "    ")


def constants(value):
    """Statements that leave `value` under SCALE."""
    return {
        "plain": [f"SCALE = {value}"],
        "corrected": ["SCALE = 7", f"SCALE = {value}"],
        "annotated": [f"SCALE = {value}", "SCALE: float"],
        "added to": ["SCALE = 0", f"SCALE += {value}"],
        "unpacked": [f"SCALE, other = {value}, 9"],
        "branch not taken": [f"SCALE = {value}", "DEBUG = False", "if DEBUG:\n    SCALE = 7"],
        "empty loop": [f"SCALE = {value}", "for SCALE in []:\n    pass"],
        "set by a function": [
            "SCALE = 7",
            function("set_up", f"global SCALE\nSCALE = {value}", ""),
            "set_up()",
        ],
        "through globals": [f"globals()['SCALE'] = {value}"],
        "through exec": [f"exec('SCALE = {value}')"],
        "through an alias": ["table = {}", "same = table", f"same['s'] = {value}", "SCALE = table['s']"],
        "filled by a call": [
            "table = {}",
            function("fill", f"t['s'] = {value}", "t"),
            "fill(table)",
            "SCALE = table['s']",
        ],
        "popped": [f"stack = [{value}, 7]", "stack.pop()", "SCALE = stack[-1]"],
        "nested": [
            "settings = {'all': []}",
            f"settings['all'].append({value})",
            "SCALE = settings['all'][0]",
        ],
        "in place": ["SCALE = torch.zeros(())", f"nn.init.constant_(SCALE, {value})", "SCALE = float(SCALE)"],
        "as it was then": [f"n = {value}", function("make", "return n", ""), "SCALE = make()", "n = 7"],
        "timed": [f"%time SCALE = {value}"],
        "after a shell line": [f"!true \\\n  again\nSCALE = {value}"],
        "in a try": [
            f"try:\n    from no_such_package import SCALE\nexcept ImportError:\n    SCALE = {value}"
        ],
        "from the environment": [
            "import os",
            f"%env MY_SCALE={value}",
            "SCALE = int(os.environ['MY_SCALE'])",
        ],
        "after a shell's output": ["said = !true", f"SCALE = {value} + len(said)"],
        "by a link that nothing names": [
            "import string",
            f"vars(__import__('str' + 'ing')).update(my_scale={value})",
            "SCALE = string.my_scale",
        ],
        "on a module": [f"math.my_scale = {value}", "SCALE = math.my_scale"],
    }


def helpers(value):
    """Statements that leave a function under `inner`, and the files that they need."""
    inner, wrong = function("inner", BODY), function("inner", "return x")
    module = f"import torch\nSCALE = {value}\n{inner}\n"
    return {
        "plain": ([inner], {}),
        "corrected": ([wrong, inner], {}),
        "renamed": ([function("second_try", BODY), "inner = second_try"], {}),
        "under a main guard": ([f'if __name__ == "__main__":\n{indented(inner)}\n    print("defined")'], {}),
        "in a branch": ([wrong, f"if torch.__version__:\n{indented(inner)}"], {}),
        "displaying": ([function("inner", f"display(x.shape)\n{BODY}")], {}),
        "a method added later": (
            [
                "class Tools:\n    pass",
                function("go", BODY),
                "setattr(Tools, 'go', staticmethod(go))",
                "inner = Tools.go",
            ],
            {},
        ),
        "a method added by a decorator": (
            [
                "class Tools:\n    pass",
                function("add_to", "return lambda f: setattr(cls, f.__name__, f)", "cls"),
                "@add_to(Tools)\n" + function("go", BODY, "self, x, dim"),
                "inner = lambda x, dim: Tools().go(x, dim)",
            ],
            {},
        ),
        "registered": (
            [
                "kinds = {}",
                function("register", "kinds[f.__name__] = f", "f"),
                "@register\n" + function("stable", BODY),
                function("inner", "return kinds['stable'](x, dim)"),
            ],
            {},
        ),
        "added to Tensor": (
            [function("go", BODY), "Tensor.my_go = go", "inner = lambda x, dim: x.my_go(dim)"],
            {},
        ),
        "found as a subclass": (
            [
                "class Base:\n    kinds = []\n    def __init_subclass__(cls): Base.kinds.append(cls)",
                f"class Stable(Base):\n{indented(function('go', BODY))}",
                function("inner", "return Base.kinds[0].go(x, dim)"),
            ],
            {},
        ),
        "imported": (["from helpers import inner"], {"helpers.py": module}),
        "imported with a star": (["from helpers import *"], {"helpers.py": module}),
        "reloaded": (
            ["import importlib, helpers", "helpers = importlib.reload(helpers)", "inner = helpers.inner"],
            {"helpers.py": module},
        ),
        "imported when called": (
            [function("inner", "import helpers\nreturn helpers.inner(x, dim)")],
            {"helpers.py": module},
        ),
        "from a package": (
            ["from mine import inner"],
            {"mine/__init__.py": "from .deep import inner", "mine/deep.py": module},
        ),
        "from a folder on the path": (
            ["import sys", "sys.path.append('lib')", "from tools import inner"],
            {"lib/tools.py": module},
        ),
        "configured": (
            ["import helpers", f"helpers.SCALE = {value}", "inner = helpers.inner"],
            {"helpers.py": f"SCALE = 7\n{inner}"},
        ),
        "read and executed": (
            ["with open('my-tools.py') as file:\n    exec(file.read())"],
            {"my-tools.py": module},
        ),
        "configured by a function": (
            ["from helpers import configure, inner", f"configure({value})"],
            {"helpers.py": f"SCALE = 7\n{inner}\n" + function("configure", "global SCALE\nSCALE = to", "to")},
        ),
        "looked up by its text": (
            [function("go", BODY), function("inner", "return globals()['go'](x, dim)")],
            {},
        ),
        "registered in a file": (
            [
                "from helpers import kinds, register",
                "@register\n" + function("go", BODY),
                function("inner", "return kinds[0](x, dim)"),
            ],
            {"helpers.py": "kinds = []\nregister = kinds.append"},
        ),
        "run": (["%run helpers.py"], {"helpers.py": module}),
        "written by a cell": ([f"%%writefile written.py\n{module}", "from written import inner"], {}),
    }


CALLS = function("softmax", "return inner(x, dim)")
WRONG = function("softmax", "return x")
BLANK = function("softmax", "raise NotImplementedError")
ANSWERS = {
    "plain": [CALLS],
    "corrected": [WRONG, CHECK, CALLS],
    "below the blank": [BLANK, CALLS],
    "assigned": [BLANK, "softmax = lambda x, dim=-1: inner(x, dim)"],
    "replaced by another": [WRONG, CHECK, function("better", "return inner(x, dim)"), "softmax = better"],
    "wrapped": [
        function("softmax", "return 2 * inner(x, dim)"),
        "twice = softmax",
        function("softmax", "return twice(x, dim) / 2"),
    ],
    "mended by a wrapper": [
        function("softmax", "return 2 * inner(x, dim)"),
        function("halved", "return lambda x, dim=-1: f(x, dim) / 2", "f"),
        "softmax = halved(softmax)",
    ],
    "set by a function": [BLANK, function("install", f"global softmax\n{CALLS}", ""), "install()"],
    "in a try": [f"try:\n{indented(CALLS)}\nexcept NameError:\n    pass"],
    "dispatched": [
        f"import functools\n@functools.singledispatch\n{WRONG}",
        "@softmax.register(Tensor)\n" + function("_", "return inner(x, dim)"),
    ],
    "captured": [f"%%capture\n{CALLS}"],
    "with an unused plot": [
        "import matplotlib.pyplot as plt",
        function("softmax", "if show:\n    plt.plot(x)\nreturn inner(x, dim)", "x, dim=-1, show=False"),
    ],
    "with a default that changes afterwards": [
        "axis = -1",
        function("softmax", "return inner(x, dim)", "x, dim=axis"),
        "axis = 0",
    ],
}
SCRATCH = [
    "x = torch.randn(2, 3)",
    "print(softmax(torch.ones(3)))",
    "1 / 0",
    "def broken(:",
    "for step in range(50):\n    loss = torch.ones(3).sum()",
    "max = 3",
    "%matplotlib inline",
    CHECK,
]
MUST_START_A_CELL = ("%%", "!")


def arrange(chance, value, constant, helper, answer):
    """The cells and files for these three ways, in a random order that works, among scratch cells."""
    statements, files = helpers(value)[helper]
    parts = [constants(value)[constant], statements, ANSWERS[answer]]
    chance.shuffle(parts)
    cells = []
    for statement in (it for part in parts for it in part):
        alone = statement.startswith(MUST_START_A_CELL) or statement == CHECK
        if cells and not alone and not cells[-1].startswith(MUST_START_A_CELL) and chance.random() < 0.4:
            cells[-1] += f"\n{statement}"
        else:
            cells.append(statement)
    for scratch in chance.sample(SCRATCH, 3):
        cells.insert(chance.randint(0, len(cells)), scratch)
    return cells + [CHECK] * (chance.random() < 0.5), files
