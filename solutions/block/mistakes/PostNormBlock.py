"""Known mistakes in `PostNormBlock`."""

from solutions.mistakes import Borrow, Entries, blocks
from solutions.mistakes.blocks import DROP, PRE_1, PRE_2, REPLACED, Wiring, wiring

BASE = """
class PostNormBlock(Block):
    def forward(self, x: Tensor) -> Tensor:
        x = self.ln1(x + self.attn(x))
        return self.ln2(x + self.ffn(x))
"""

POST_1, POST_2 = "N1(x + A(x))", "N2(y + F(y))"

MISTAKES: Entries = [
    Borrow("Block", [it.id for it in blocks.PARTS]),
    *blocks.INLINE,
    *wiring(
        "self.ln1(x + self.attn(x))",
        "self.ln2(x + self.ffn(x))",
        [
            Wiring(
                "pre-norm",
                "This is the pre-norm `Block`: each norm comes before its sublayer. "
                "Here it comes after the residual sum.",
                PRE_1,
                PRE_2,
            ),
            Wiring(
                "attn-pre-norm",
                "`ln1` comes before `attn`, as in `Block`. Here it comes after the residual sum.",
                PRE_1,
                POST_2,
            ),
            Wiring(
                "ffn-pre-norm",
                "`ln2` comes before `ffn`, as in `Block`. Here it comes after the residual sum.",
                POST_1,
                PRE_2,
            ),
            Wiring(
                "outputs-normalised",
                "Each norm acts on its sublayer's output alone, before the sum. "
                "It is the sum that is normalised.",
                "x + N1(A(x))",
                "y + N2(F(y))",
            ),
            Wiring(
                "attn-output-normalised",
                "`ln1` acts on the output of `attn` alone. It is the sum that is normalised.",
                "x + N1(A(x))",
                POST_2,
            ),
            Wiring(
                "ffn-output-normalised",
                "`ln2` acts on the output of `ffn` alone. It is the sum that is normalised.",
                POST_1,
                "y + N2(F(y))",
            ),
            Wiring(
                "normalised-before-the-sum",
                "The stream is normalised before each sublayer and its sum. "
                "Here the norm comes after the sum.",
                "N1(x) + A(N1(x))",
                "N2(y) + F(N2(y))",
            ),
            Wiring(
                "stream-normalised-alone",
                "Each norm acts on the stream alone, and the sublayer's output is added afterwards. "
                "It is the sum that is normalised.",
                "N1(x) + A(x)",
                "N2(y) + F(y)",
            ),
            Wiring(
                "norms-on-both-sides",
                "Each norm is applied twice, before the sublayer and after the sum. "
                "Here a sublayer reads the stream directly.",
                f"N1({PRE_1})",
                f"N2({PRE_2})",
            ),
            Wiring(
                "no-residuals",
                f"Neither sublayer has a residual: for each, {REPLACED}",
                "N1(A(x))",
                "N2(F(y))",
            ),
            Wiring("no-attn-residual", f"`attn` has no residual: {REPLACED}", "N1(A(x))", POST_2),
            Wiring("no-ffn-residual", f"`ffn` has no residual: {REPLACED}", POST_1, "N2(F(y))"),
            Wiring("old-residual", blocks.OLD_STREAM, POST_1, "N2(x + F(y))"),
            Wiring(
                "residual-skips-ln1",
                "The second residual carries the sum from before `ln1`. "
                "The normalised sum is the new stream.",
                "x + A(x)",
                "N2(y + F(N1(y)))",
            ),
            Wiring(
                "ffn-reads-the-input",
                "`ffn` reads the block's input. It should read the stream as it stands after `ln1`.",
                POST_1,
                "N2(y + F(x))",
            ),
            Wiring(
                "ln1-twice", "`ln1` serves after both sums, so `ln2` is never used.", POST_1, "N1(y + F(y))"
            ),
            Wiring(
                "ln2-twice", "`ln2` serves after both sums, so `ln1` is never used.", "N2(x + A(x))", POST_2
            ),
            Wiring("norms-swapped", blocks.NORMS_SWAPPED, "N2(x + A(x))", "N1(y + F(y))"),
            Wiring("no-norms", "Neither sum is normalised.", "x + A(x)", "y + F(y)"),
            Wiring(
                "no-ln1",
                "The sum after `attn` is not normalised: `ln1` is never applied.",
                "x + A(x)",
                POST_2,
            ),
            Wiring(
                "ffn-reads-the-raw-sum",
                "`ffn` reads the sum from before `ln1`. The normalised sum is the new stream.",
                "x + A(x)",
                "N2(N1(y) + F(y))",
            ),
            Wiring(
                "both-norms-last",
                "Both norms come at the end. `ln1` belongs after the first sum, before `ffn` reads it.",
                "x + A(x)",
                "N2(N1(y + F(y)))",
            ),
            Wiring(
                "no-ln2", "The sum after `ffn` is not normalised: `ln2` is never applied.", POST_1, "y + F(y)"
            ),
            Wiring("ffn-first", blocks.FFN_FIRST, "N2(x + F(x))", "N1(y + A(y))"),
            Wiring(
                "ffn-first-with-ln1", blocks.FFN_FIRST, "N1(x + F(x))", "N2(y + A(y))", variant_of="ffn-first"
            ),
            Wiring("no-ffn", blocks.NO_FFN, POST_1, "N2(y)"),
            Wiring("no-attn", blocks.NO_ATTN, "x", "N2(x + F(x))"),
            Wiring("own-dropout", blocks.OWN_DROPOUT, "N1(x + " + DROP.format("A(x)") + ")", POST_2),
            Wiring("adds-in-place", blocks.IN_PLACE, "N1(x.add_(A(x)))", POST_2),
        ],
    ),
]
