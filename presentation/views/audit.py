"""Do the claims of Gonzalez and Wiggers hold, and do they carry over?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...analysis.audit.claims import (
    CLAIMS,
    DILITHIUM,
    FALCON,
    Claim,
    Finding,
    Verdict,
    kemtls_against_pqtls,
    uses,
)
from ...analysis.audit.conditions import (
    Condition,
    campaign_condition,
    link_condition,
    modelled_conditions,
    published_condition,
)
from ...analysis.audit.inferences import (
    DECISIVE_RATIO,
    WINDOWS_B,
    Inference,
    Reading,
    infer,
    readings,
)
from ...analysis.tables.campaign import LinkLike, link_keys
from ...analysis.validation.emulated import CAMPAIGN
from ...data.errors import InputError
from ...data.formatting import listed
from ...data.sources import cite
from ...data.store import StoreLike
from ..notices import say
from ..parts import Note, Part, Table, Words
from ..plot import Figure, Plot, inert
from ..study import Study
from ..theme import NEUTRAL, PALETTE

_WORDS = Words(__file__)

QUESTION = "Do the claims of Gonzalez and Wiggers hold, and do they carry over to today's products?"

Findings = Mapping[str, Mapping[Claim, Finding]]
"""By the condition's key."""

_RANK = {Verdict.FAILS: 0, Verdict.MOSTLY: 1, Verdict.HOLDS: 2}

_RIVALS = (
    ("Against Dilithium or ML-DSA", DILITHIUM, PALETTE[2], "circle", -0.1),
    ("Against Falcon", FALCON, PALETTE[3], "diamond", 0.1),
)


def audit_study(
    window_B: int = 16_384, campaign: str = CAMPAIGN, store: StoreLike = None, link: LinkLike = None
) -> Study:
    """The paper's claims on its tables, in the models under other conditions, and on a campaign.

    ``link``, a network preset or the keys of ``[network]``, adds that link as a condition.
    """
    if type(window_B) is not int:
        raise InputError(
            f"window_B is {window_B!r}", "Give a whole number of bytes, such as 16384."
        )
    published = published_condition()
    modelled = modelled_conditions(window_B)
    if keys := link_keys(link):
        modelled.append(link_condition(keys))
    conditions = [published, *modelled, campaign_condition(campaign or CAMPAIGN, store or None)]
    findings = {one.key: {claim: claim.under(one) for claim in CLAIMS} for one in conditions}
    ranked = readings(published.rows)
    inferences = infer(ranked)
    claims = [
        {"key": claim.key, "claim": claim.statement, "reading": claim.reading}
        | {"verdict": finding.label, "detail": finding.detail}
        for claim, finding in findings[published.key].items()
    ]
    set_ups = [
        {"title": one.title, "rows": len(one.rows), "description": one.description}
        | {"evidence": str(one.grade_of("handshake_ms"))}
        for one in conditions
    ]
    parts: dict[str, Part] = {
        "verdicts": _verdicts_table(conditions, findings),
        "published": _WORDS.table("published", claims),
        "inferences": _inferences_table(inferences, ranked),
        "conditions": _WORDS.table("conditions", set_ups),
        "savings": _WORDS.chart("savings", lambda: savings_plot(conditions)),
        "pairs": _pairs_table([one for one in conditions if one.key in ("published", "link")]),
        "details": _details_table(conditions[1:], findings),
        "sources": Note("Sources", items=[cite("gonzalez2022"), cite("gonzalez2022-harness")]),
    }
    grades = [one.grade_of("handshake_ms") for one in conditions]
    answer = "\n\n".join(_answer(findings, inferences, conditions[-1]))
    return Study("Audit", QUESTION, answer, parts, _warnings(modelled[0], findings), grades)


def _with(found: Mapping[Claim, Finding], verdict: Verdict) -> list[Claim]:
    return [claim for claim, finding in found.items() if finding.verdict is verdict]


def _quoted(claims: Sequence[Claim]) -> str:
    return listed([f"“{claim.statement}”" for claim in claims])


def _answer(
    findings: Findings, inferences: Sequence[Inference], campaign: Condition
) -> Iterator[str]:
    printed = findings["published"]
    words = {Verdict.HOLDS: "hold", Verdict.MOSTLY: "mostly hold", Verdict.FAILS: "fail"}
    counts = [f"{len(_with(printed, v))} {word}" for v, word in words.items() if _with(printed, v)]
    none_fails = "" if _with(printed, Verdict.FAILS) else " None fails."
    yield f"On the paper's own tables, of {len(printed)} claims {listed(counts)}.{none_fails}"
    for key, opening in _WORDS["asked"].items():
        if key not in findings:
            continue
        untested = _with(findings[key], Verdict.UNTESTABLE) if key == "final_standards" else []
        gone = f" {_quoted(untested)} cannot be carried over." if untested else ""
        yield f"{opening} (modelled), {_changes(printed, findings[key])}{gone}"
    origin = f"On the {campaign.evidence} campaign, with its own code and TCP"
    yield f"{origin}, {_changes(printed, findings[campaign.key])}"
    upheld = [one for one in inferences if one.finding.verdict is Verdict.HOLDS]
    statements = " ".join(f"{one.statement}{' (close)' * one.finding.close}." for one in upheld)
    yield say("audit-inferences", upheld=len(upheld), count=len(inferences), statements=statements)


def _changes(before: Mapping[Claim, Finding], after: Mapping[Claim, Finding]) -> str:
    tested = [claim for claim in after if {before[claim].verdict, after[claim].verdict} <= {*_RANK}]
    weaker = [c for c in tested if _RANK[after[c].verdict] < _RANK[before[c].verdict]]
    close = sum(after[claim].close for claim in tested if claim not in weaker)
    doubt = f" ({close} within the model's error)" if close else ""
    sentences = [f"{len(tested) - len(weaker)} of {len(tested)} testable claims stand{doubt}."]
    for claim in weaker:
        fate = "fails" if after[claim].verdict is Verdict.FAILS else "only mostly holds"
        doubt = ", though that is within the model's error" * after[claim].close
        sentences.append(f"{_quoted([claim])} {fate}{doubt}.")
    return " ".join(sentences)


def _warnings(control: Condition, findings: Findings) -> Iterator[str]:
    yield say("audit-model-error", error_pct=control.errors_pct["handshake_ms"])
    printed, modelled = findings["published"], findings[control.key]
    if missed := [claim for claim in CLAIMS if printed[claim].verdict != modelled[claim].verdict]:
        yield say("audit-control-differs", claims=_quoted(missed))


def _verdicts_table(conditions: Sequence[Condition], findings: Findings) -> Table:
    rows = [
        {"key": claim.key, "claim": claim.statement}
        | {key: f"{of[claim].verdict}{'*' * of[claim].close}" for key, of in findings.items()}
        for claim in CLAIMS
    ]
    columns = {one.key: one.title + "\n(modelled)" * bool(one.errors_pct) for one in conditions}
    return replace(_WORDS.table("verdicts", rows), columns={"claim": "Claim"} | columns)


def _inferences_table(inferences: Sequence[Inference], ranked: Sequence[Reading]) -> Table:
    rows = [
        {"key": one.key, "statement": one.statement, "verdict": one.finding.label}
        | {"error_pct": round(one.error_pct, 2), "rival_error_pct": round(one.rival.error_pct, 2)}
        | {"rival": one.rival.label, "evidence": "modelled"}
        for one in inferences
    ]
    windows = {"windows": len(WINDOWS_B), "least_B": min(WINDOWS_B), "most_B": max(WINDOWS_B)}
    return _WORDS.table(
        "inferences", rows, None, count=len(ranked), ratio=DECISIVE_RATIO, **windows
    )


def _pairs_table(conditions: Sequence[Condition]) -> Table:
    rows = [
        {key: pair.less[key] for key in ("network", "kex", "ca", "evidence")}
        | {"auth_kemtls": pair.less["auth"], "auth_pqtls": pair.more["auth"]}
        | {"saving_pct": pair.saving_pct}
        for condition in conditions
        for pair in kemtls_against_pqtls(condition.rows, "handshake_ms")
    ]
    return _WORDS.table("pairs", rows)


def _details_table(conditions: Sequence[Condition], findings: Findings) -> Table:
    rows = [
        {"key": claim.key, "claim": claim.statement, "condition": one.title}
        | {"verdict": findings[one.key][claim].label, "detail": findings[one.key][claim].detail}
        | {"evidence": str(one.grade_of(claim.column))}
        | {"error_pct": round(error, 1) if (error := one.errors_pct.get(claim.column)) else None}
        for claim in CLAIMS
        for one in conditions
        if claim.column in one.errors_pct or not one.errors_pct
    ]
    return _WORDS.table("details", rows)


def savings_plot(conditions: Sequence[Condition]) -> Figure:
    """A point for each pair with the same key exchange, CA and link, by PQTLS's server key."""
    labels = [inert(f"{one.title} ({one.grade_of('handshake_ms')})") for one in conditions]
    plot = Plot.of_strips("Time that KEMTLS saves (%)", labels, 62, above=True)
    for name, families, colour, symbol, offset in _RIVALS:
        points = [
            (round(pair.saving_pct, 2), place + offset, f"{label}: {pair.saving_pct:.1f}%")
            for place, condition in enumerate(conditions)
            for pair in kemtls_against_pqtls(condition.rows, "handshake_ms")
            if uses(pair.more, "auth", families)
            for label in [inert(pair.label).replace(" against ", "<br>against ")]
        ]
        plot.points(name, points, {"color": colour, "symbol": symbol, "size": 8, "opacity": 0.6})
    return plot.finish(xaxis={"zerolinecolor": NEUTRAL, "zerolinewidth": 1})
