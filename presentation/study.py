"""A question, its computed answer, and the tables, plots and notes that back it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..data.errors import InputError, suggest
from .html import standalone_page
from .parts import Answer, Chart, Part, Table, paragraphs_html

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from ..planner.scenario import Scenario


class Study:
    """What a notebook shows. Every string is plain text, never markup.

    ``answer`` and ``show`` display in Jupyter; ``table`` and ``figure`` hand a part over for
    further work; ``to_html`` makes a report without a kernel.
    """

    def __init__(
        self,
        title: str,
        question: str,
        answer: str,
        parts: Mapping[str, Part],
        warnings: Iterable[str] = (),
        evidence: Iterable[str] = (),
        *,
        campaign: str | None = None,
        scenarios: Mapping[str, "Scenario"] | None = None,
    ) -> None:
        self.title = title
        self.question = question
        self.parts = dict(parts)
        self.warnings = list(dict.fromkeys(warnings))
        self.evidence = list(dict.fromkeys(map(str, evidence)))
        # A product's answer has its own caveats, so its warnings are one click away.
        self.answer = Answer(answer, self.warnings, self.evidence, folded=bool(scenarios))
        self.campaign = campaign
        """The campaign that it describes, if any."""
        self.scenarios = dict(scenarios or {})
        """The scenarios that it describes, by name, with every parameter applied."""

    @property
    def template(self) -> "go.layout.Template":
        """The reports' look, for a Plotly figure of your own."""
        from .theme import TEMPLATE

        return TEMPLATE

    def show(
        self, *shown: "str | pd.DataFrame | go.Figure", title: str = "", caption: str = ""
    ) -> None:
        """Display the named parts, or all of them, or your own frame or figure under ``title``."""
        from .working import as_part

        _display(
            self._part(one) if isinstance(one, str) else as_part(one, title, caption)
            for one in shown or self.parts
        )

    def check(self, own: "pd.Series[Any]", packages: "pd.Series[Any]") -> None:
        """Display whether values that a notebook worked out equal the package's, by their index."""
        from .working import agreement

        _display([agreement(own, packages)])

    def table(self, name: str) -> "pd.DataFrame":
        """A table's rows, with every column that they hold."""
        import pandas as pd

        table = self._part(name)
        if not isinstance(table, Table):
            raise self._not_a("table", Table, name)
        return pd.DataFrame([dict(row) for row in table.rows] or {c: [] for c in table.headings})

    def figure(self, name: str) -> "go.Figure":
        """A chart's Plotly figure."""
        chart = self._part(name)
        if not isinstance(chart, Chart):
            raise self._not_a("figure", Chart, name)
        return chart.figure

    def to_html(self) -> str:
        """The whole study as one page that needs no other file and no network."""
        body = [paragraphs_html(self.title, "h1"), paragraphs_html(self.question)]
        body += [self.answer.to_html(), *(part.to_html() for part in self.parts.values())]
        return standalone_page(self.title, "\n".join(body))

    def __repr__(self) -> str:
        return f"{self.question}\n{self.answer}\nParts: {', '.join(self.parts)}"

    def _repr_html_(self) -> str:
        return self.answer._repr_html_()

    def _part(self, name: str) -> Part:
        if name not in self.parts:
            raise InputError(f"This study has no part {name!r}", suggest(name, self.parts))
        return self.parts[name]

    def _not_a(self, word: str, kind: type, name: str) -> InputError:
        others = [key for key, part in self.parts.items() if isinstance(part, kind)]
        return InputError(
            f"{name!r} is not a {word}", f"The {word}s: {', '.join(others) or 'none'}."
        )


def _display(parts: Iterable[Part]) -> None:
    from IPython import get_ipython
    from IPython.display import display

    for part in list(parts):
        if get_ipython() is None:
            print(part.to_text())
        else:
            display(*part.bundles(), raw=True)  # type: ignore[no-untyped-call]
