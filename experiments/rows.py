"""The rows of the experiments, each as a change to the paper's recipe."""

from judou.training.recipe import Recipe, Schedule, revised

DEPTHS = (3, 6, 7, 9, 12)
_USUAL = Schedule()
_MUON = {key: getattr(_USUAL, key) for key in ("optimiser", "decay", "matrix_rate", "vector_rate", "weight_decay")}


def shrunk(paper: Recipe, divisor: float, windows: int, steps: int) -> Recipe:
    """Every row makes `steps` updates on `windows` windows each, with all widths cut by `divisor`."""

    def cut(width: int) -> int:
        return max(round(width / divisor / paper.network.heads), 1) * paper.network.heads

    return revised(
        paper,
        network={"width": cut(paper.network.width), "token_width": cut(paper.network.token_width)},
        design={"tag_width": cut(paper.design.tag_width)},
        training={"max_steps": steps, "batch_tokens": windows * paper.training.window[1], "minutes": 1e6},
    )


def columns(paper: Recipe) -> dict[str, Recipe]:
    """Every row runs as the paper has it, and again with what the shipped recipe uses to learn."""
    return {"paper's settings": paper, "residuals and Muon": revised(paper, design={"residuals": True}, training=_MUON)}


def models(base: Recipe) -> dict[str, Recipe]:
    """The first experiment, whose networks see only words and positions."""
    base = revised(base, design={"tag_width": 0})
    kinds = {"RNN": "rnn", "LSTM": "lstm", "Bi-LSTM": "bilstm"}
    baselines = {
        name: revised(base, network={"blocks": 1}, design={"recurrence": kind, "attention": "none"})
        for name, kind in kinds.items()
    }
    return baselines | {"DABLSTM": base}


def variants(base: Recipe) -> dict[str, Recipe]:
    """The second experiment."""
    return {
        **{f"depth {depth}": revised(base, network={"blocks": depth}) for depth in DEPTHS},
        **{f"width × {n}": revised(base, network={"width": n * base.network.width}) for n in (2, 3)},
        "feed-forward for attention": revised(base, design={"attention": "feed-forward"}),
        "no attention": revised(base, design={"attention": "none"}),
        "no positions": revised(base, design={"sinusoids": False}),
        "no part of speech or syntax": revised(base, design={"tag_width": 0}),
        "residuals switched": revised(base, design={"residuals": not base.design.residuals}),
        "another seed": revised(base, training={"seed": base.training.seed + 1}),
    }
