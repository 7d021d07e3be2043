"""A question, its computed answer, and the tables, plots and notes that back it."""

from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ..data.errors import InputError, suggest
from ..data.evidence import MEANING, Grade
from ..data.formatting import counted
from .html import PART_STYLE, standalone_page
from .parts import Chart, Note, Part, Table, badge_html, list_html, paragraphs_html

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from ..planner.scenario import Scenario


_WARNINGS_UNFOLDED = 8
_Kind = TypeVar("_Kind")


class _Parts(UserDict[str, Any]):
    """Parts by name. One that is given as a function is made when it is first shown."""

    def __getitem__(self, name: str) -> Any:
        if callable(self.data[name]):
            self.data[name] = self.data[name]()
        return self.data[name]


class Answer(str):
    """A string that Jupyter shows as a card."""

    html: str

    def _repr_html_(self) -> str:
        return PART_STYLE + self.html


class Study:
    """The one view of a question, which the command line, a page and a report all render.

    ``answer`` and ``show`` display in Jupyter; ``table`` and ``figure`` hand a part over for
    further work; ``to_html`` makes a report without a kernel. No string in it is markup.
    """

    def __init__(
        self,
        title: str,
        question: str,
        answer: str,
        parts: Mapping[str, Part | Callable[[], Part]],
        warnings: Iterable[str] = (),
        evidence: Iterable[str] = (),
        *,
        caveats: Iterable[str] = (),
        measure_next: str | None = None,
        brief: Sequence[str] = (),
        passes: bool = True,
        campaign: str | None = None,
        scenarios: Mapping[str, "Scenario"] | None = None,
        product: "Scenario | None" = None,
    ) -> None:
        self.title, self.question = title, question
        self.headline, *self.details = answer.split("\n\n")
        """The answer in one sentence, and the paragraphs that explain it."""
        self.caveats = list(caveats)
        """What could change the decision: at most three sentences."""
        self.measure_next = measure_next
        placed = brief if "caveats" in brief else [*brief[:1], "caveats", *brief[1:]]
        self.brief = [name for name in placed if name != "caveats" or self.caveats]
        """The names of the parts that belong to the short answer, in their order."""
        self.brief += ["measure_next"] * bool(measure_next)
        if scenarios or self.caveats or measure_next:
            nothing = "" if self.caveats else "Nothing that the models cover."
            risks = Note("What could change the decision", nothing, self.caveats)
            advice = Note("Measure next", measure_next or "No single measurement would help.")
            parts = {**parts, "caveats": risks, "measure_next": advice}
        self.parts: Mapping[str, Part] = _Parts({key: parts[key] for key in (*self.brief, *parts)})
        self.passes = passes
        self.warnings = list(dict.fromkeys(warnings))
        self.evidence = list(dict.fromkeys(map(str, evidence)))
        self.campaign = campaign
        """The campaign that it describes, if any."""
        self.scenarios = dict(scenarios or {})
        """The scenarios that it describes, by name, with every parameter applied."""
        self.product = product
        """Where ``scenarios`` are variants of one product, that product."""
        self.folds_warnings = bool(scenarios)
        """A product's answer has its own caveats, so its warnings are shown on request."""

    @property
    def answer(self) -> Answer:
        """The headline and its details. Jupyter adds the grades and the warnings."""
        answer = Answer("\n\n".join([self.headline, *self.details]))
        grades = "".join(
            f"<div>{badge_html(grade)} {MEANING.get(Grade(grade))}</div>" for grade in self.evidence
        )
        html = f'{paragraphs_html(answer)}<div class="pqb-caption">{grades}</div>'
        html = f'<div class="pqb-answer">{html}</div>'
        if self.warnings:
            is_folded = self.folds_warnings or len(self.warnings) > _WARNINGS_UNFOLDED
            html += (
                f'<details class="pqb-warnings"{"" if is_folded else " open"}>'
                f"<summary>{counted(len(self.warnings), 'warning')}</summary>"
                f"{list_html(self.warnings)}</details>"
            )
        answer.html = f'<div class="pqb">{html}</div>'
        return answer

    def to_text(self, output_format: str = "table", explain: bool = False) -> str:
        """The short answer for a terminal, Markdown or LaTeX. ``explain`` adds the other parts."""
        parts: list[Part] = [Note("", self.answer if explain else self.headline)]
        parts += [self.parts[name] for name in (self.parts if explain else self.brief)]
        texts = (part.to_text(output_format) for part in parts if not isinstance(part, Chart))
        return "\n".join(filter(None, texts))

    @property
    def template(self) -> "go.layout.Template":
        """The reports' look, for a Plotly figure of your own."""
        from .theme import template

        return template()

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

        table = self._part_of_kind(name, Table, "table")
        return pd.DataFrame([dict(row) for row in table.rows] or {c: [] for c in table.headings})

    def figure(self, name: str) -> "go.Figure":
        """A chart's Plotly figure."""
        return self._part_of_kind(name, Chart, "figure").figure

    def to_html(self) -> str:
        """The whole study as one page that needs no other file and no network."""
        body = [paragraphs_html(self.title, "h1"), paragraphs_html(self.question)]
        body += [self.answer.html, *(part.to_html() for part in self.parts.values())]
        return standalone_page(self.title, "\n".join(body))

    def __repr__(self) -> str:
        return f"{self.question}\n{self.answer}\nParts: {', '.join(self.parts)}"

    def _repr_html_(self) -> str:
        return self.answer._repr_html_()

    def _part(self, name: str) -> Part:
        if name not in self.parts:
            raise InputError(f"This study has no part {name!r}", suggest(name, self.parts))
        return self.parts[name]

    def _part_of_kind(self, name: str, kind: type[_Kind], word: str) -> _Kind:
        if isinstance(part := self._part(name), kind):
            return part
        others = ", ".join(key for key, part in self.parts.items() if isinstance(part, kind))
        raise InputError(f"{name!r} is not a {word}", f"The {word}s: {others or 'none'}.")


def _display(parts: Iterable[Part]) -> None:
    from IPython import get_ipython
    from IPython.display import display

    for part in list(parts):
        if get_ipython() is None:
            print(part.to_text(), end="")
        else:
            display(*part.bundles(), raw=True)  # type: ignore[no-untyped-call]
