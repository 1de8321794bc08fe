"""A small table that reads well in a notebook and in a terminal."""

import html
from collections.abc import Iterable, Sequence


def escape(text: object) -> str:
    """Return HTML that shows `text` as typed. A dollar in its own element cannot start maths."""
    return html.escape(str(text)).replace("$", "<span>$</span>")


def format_value(value: object) -> str:
    """Write a float to four significant digits, and anything else as it is."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:z.4g}"
    return str(value)


class Table:
    """Rows under a header, with an optional title above and note below.

    Examples
    --------
    >>> Table(["prior", "mean"], [["uniform", 2 / 3], ["sceptic", 0.5]])
    prior      mean
    uniform  0.6667
    sceptic     0.5
    """

    def __init__(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        title: str = "",
        note: str = "",
    ) -> None:
        self.header, self.title, self.note = list(header), title, note
        self.rows = [[format_value(cell) for cell in row] for row in rows]
        for index, row in enumerate(self.rows):
            if len(row) != len(header):
                raise ValueError(
                    f"rows[{index}] has {len(row)} cells, but header has {len(header)}."
                )

    def __repr__(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]
        return "\n".join(filter(None, [self.title, *lines, self.note]))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        title = self.title and f"<p><b>{escape(self.title)}</b></p>"
        note = self.note and f"<p>{escape(self.note)}</p>"
        body = "".join(line("td", row) for row in self.rows)
        return (
            f"<div>{title}<table><thead>{line('th', self.header)}</thead>"
            f"<tbody>{body}</tbody></table>{note}</div>"
        )
