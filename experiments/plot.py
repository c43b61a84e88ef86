"""Draw the second experiment."""

from pathlib import Path

from matplotlib.figure import Figure

from experiments.rows import DEPTHS

_COLOURS = ("#c2402a", "#2a6fc2")


def draw(f1: dict[str, dict[str, float]], path: Path) -> None:
    """`f1` is by column, then by row."""
    figure = Figure((9, 3.4), dpi=110, layout="constrained")
    by_depth, by_change = figure.subplots(1, 2)
    for place, (column, rows) in enumerate(f1.items()):
        colour = _COLOURS[place]
        by_depth.plot(DEPTHS, [rows[f"depth {depth}"] for depth in DEPTHS], "o-", color=colour, label=column)
        changes = {name: value for name, value in rows.items() if name == "depth 7" or not name.startswith("depth")}
        places = [row + 0.4 * place for row in range(len(changes))]
        by_change.barh(places, list(changes.values()), 0.4, color=colour)
        by_change.set_yticks([row + 0.2 for row in range(len(changes))], list(changes))
    by_depth.set(xlabel="blocks", ylabel="core F1 on news", xticks=DEPTHS)
    by_depth.grid(alpha=0.3)
    by_depth.legend()
    by_change.set(xlabel="core F1 on news")
    by_change.invert_yaxis()
    figure.savefig(path)
