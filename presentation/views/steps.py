"""A plan's steps as rows and instructions: what to change, why, by when, and what blocks it."""

from collections.abc import Collection
from functools import cached_property
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

from ...data.algorithms.policies import POLICIES
from ...data.combination import PSK, RAW_KEY, Combination
from ...data.formatting import counted, listed
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.buffers import raised_buffers
from ...planner.build_settings import settings, settings_file
from ...planner.costs import Costs
from ...planner.fields import VALUES
from ...planner.plan import BOOT, FULL, KEY_EXCHANGE, RESEARCH, TODAY, Migration, Step
from ...planner.policy import last_year
from ...planner.prediction import Predictor
from ...planner.scenario import Scenario
from ...planner.search.what_if import WhatIf
from ...planner.server import NO_KNOWN_WAY, Server
from ..notices import say
from ..wording import credential_words
from .boot import boot_changes
from .prediction import WithMeasurements

Row = dict[str, Any]

NO_CHANGE = "None."
_MEMORY = ("ram_B", "flash_B")


class Advice(NamedTuple):
    """What to know about one step. A sentence is empty where there is nothing to say."""

    why: str
    """What it protects against."""
    when: str
    """The policy's date, against the product's life."""
    switch: str
    """Today's library lacks it: switch, or wait."""
    wait: str
    """The provider's server does not accept it yet."""
    reserve: dict[str, int]
    """The ``ram_B`` and ``flash_B`` that it adds to today's, at the top of its range."""
    retire: str
    """What dropping the fallback saves later."""
    proof: str
    """How to see that the server agreed to it."""
    settings_file: str
    """Where the row's ``settings`` go."""


class Steps(list[Row]):
    """One prediction for today, and one for each later stage and NIST level."""

    def __init__(self, scenario: Scenario, store: StoreLike = None) -> None:
        self.scenario, self._store = scenario, store
        self._migration = Migration(scenario, store)
        self._steps = self._migration.steps
        self.reached = self._migration.reached
        """The stages that today's handshake has already made."""
        self.scenarios = [step.scenario for step in self._steps]
        """For each row, a scenario that ``predict`` turns into that row."""
        super().__init__(map(self._row, self._steps))

    @property
    def rows(self) -> list[Row]:
        """The rows as a plain list."""
        return list(self)

    @property
    def passes(self) -> bool:
        """Whether any step that a product could ship meets the limits."""
        return any(row["passes"] for row in self if row["stage"] in (KEY_EXCHANGE, FULL))

    @cached_property
    def leads(self) -> dict[str, Row]:
        """Today, each stage's recommended row, and the research row nearest to the last of them."""
        found = {row["stage"]: row for row in self if row["recommended"] or row is self[0]}
        kex = found.get(FULL, found.get(KEY_EXCHANGE, self[0]))["kex"]
        if research := [row for row in self if row["stage"] == RESEARCH]:
            found[RESEARCH] = max(research, key=lambda row: row["kex"] == kex)
        return found

    @property
    def next_step(self) -> Row | None:
        """The first recommended change to the handshake."""
        return self.leads.get(KEY_EXCHANGE) or self.leads.get(FULL)

    @property
    def distinct_rows(self) -> list[Row]:
        """Every step. One that is the best at several levels stands once, at the highest."""
        distinct = {(row["stage"], str(row["overrides"])): row for row in self}
        return sorted(distinct.values(), key=self.index)

    @property
    def warnings(self) -> list[str]:
        """Of the leading rows that a product could ship."""
        shipped = [row for stage, row in self.leads.items() if stage != RESEARCH]
        return list(dict.fromkeys(text for row in shipped for text in row["warnings"]))

    @property
    def opening(self) -> str:
        """What a product that has a pre-shared key, or has already moved, should hear first."""
        today = self[0]
        if KEY_EXCHANGE in self.reached:
            code = "kex-has-moved" if FULL in self.leads else "all-has-moved"
            return say(code, kex=today["kex"], keys=credential_words(today))
        return say("psk-is-post-quantum") if today["credential"] == PSK else ""

    @cached_property
    def kemtls(self) -> tuple[Row, Row] | None:
        """The leading research row, and TLS 1.3 in its place."""
        research = self.leads.get(RESEARCH)
        twin = research and self._migration.standard_twin(self._steps[self.index(research)])
        return (research, self._row(twin)) if research and twin else None

    def scenario_of(self, row: Row) -> Scenario:
        """The scenario of one of the rows."""
        return self.scenarios[self.index(row)]

    def what_if(self, row: Row) -> WhatIf:
        """Variations on one of the rows."""
        return WhatIf(self.scenario_of(row), row, self._store)

    def advice(self, row: Row) -> Advice:
        """The reasons and conditions of a ``key-exchange`` or ``full`` row."""
        scenario, today = self.scenario_of(row), self[0]
        server, support = scenario.server, row["server_support"]
        wait = ""
        if support == "no" and Server(scenario).is_stated and not _newer_server(scenario, row):
            wait = "wait-for-provider" if server.managed else "wait-for-release"
        elif support == "unknown" and server.managed:
            wait = "ask-provider"
        why = "why-psk" if today["credential"] == PSK else "why-key-exchange"
        return Advice(
            say(why if row["stage"] == KEY_EXCHANGE else "why-full"),
            self._when(row),
            self._switch(row),
            wait and say(wait, server=server.preset, checked=server.checked or "undated"),
            self._reserve(row),
            self._retire(row),
            say("proof", kex=row["kex"]) if scenario.handshake.keeps_today else "",
            settings_file(scenario),
        )

    def _row(self, step: Step) -> Row:
        scenario, today = step.scenario, self._migration.today
        row = {"stage": step.stage, "level": step.level, "recommended": step.recommended}
        row |= WithMeasurements(scenario, self._store).add_to(step.prediction.row())
        now = today.prediction.row()
        known = [name for name in VALUES if None not in (row[name], now[name])]
        row["against_today"] = {name: row[name] - now[name] for name in known}
        row |= dict.fromkeys(("firmware_change", "server_change", "pki_change"), NO_CHANGE)
        row |= {"settings": [], "overrides": step.overrides}
        if step.stage == BOOT:
            row |= boot_changes(scenario, row, now)
        elif step.stage != TODAY and Combination.of(row) != Combination.of(now):
            row |= self._changes(step, row, now)
            row["pki_change"] = _pki_change(scenario, row)
            row["settings"] = settings(scenario, today.scenario) if row["available"] else []
        return row

    def _changes(self, step: Step, row: Row, today: Row, done: Collection[object] = ()) -> Row:
        """What to change in the firmware and on the server, less the work that is ``done``."""
        work = _firmware_work(step, self._migration.today.scenario, row, today)
        server = _server_change(step.scenario, row, today, done)
        return {"firmware_change": _sentences(work, done), "server_change": server}

    def changes_in_turn(self, row: Row) -> Row:
        """``row``, with only those changes that are left once the first step is made."""
        first, today = self.next_step, self[0]
        if first is None or row is first or row["library"] != first["library"]:
            return row
        earlier, step = (self._steps[self.index(one)] for one in (first, row))
        work = _firmware_work(earlier, self.scenarios[0], first, today)
        needs = Server(earlier.scenario).needs(Combination.of(first))
        return row | self._changes(step, row, today, {*chain(*work.values()), *needs})

    def _when(self, row: Row) -> str:
        """Without dates of its own, a policy is compared with NIST's."""
        policy = POLICIES[self.scenario.budget.policy]
        policy = policy if policy.document else POLICIES["nist"]
        is_kex = row["stage"] == KEY_EXCHANGE
        if self[0]["kex" if is_kex else "auth"] in (None, "none"):
            return ""
        year, end_year = policy.last_year("kex" if is_kex else "auth"), last_year(self.scenario)
        facts = {"document": policy.document, "year": year, "end_year": end_year}
        part = "key exchange" if is_kex else "signatures"
        return say("when-within-life" if end_year > year else "when-after-life", part=part, **facts)

    def _reserve(self, row: Row) -> dict[str, int]:
        """Enough for either way to the step: the row's library, or today's once it has the step."""
        today, combination = self[0], Combination.of(row)
        staying = self.scenario_of(row).vary({"handshake.library": today["library"]})
        staying = staying.vary(raised_buffers(Costs(staying), combination))
        footprint, found = Costs(staying).full(combination).footprint, {}
        for field in filter(row.get, _MEMORY):
            most_B = max(row[field], getattr(footprint, field) or 0)
            most_B += row["range"][field][1] - row[field]
            found[field] = max(ceil(most_B) - (today[field] or 0), 0)
        return found

    def _switch(self, row: Row) -> str:
        old, today = self[0]["library"], self.scenarios[0]
        if row["library"] == old:
            return ""
        note = today.figure("library.offers").note
        if (old, today.device.sdk) == ("mbedtls", "esp-idf"):
            note += f" {say('esp-pqc')}"
        return say("switch-or-wait", old=old, new=row["library"], note=note)

    def _retire(self, row: Row) -> str:
        scenario = self.scenario_of(row)
        if not scenario.handshake.keeps_today:
            return ""
        alone = scenario.vary({"handshake.keeps_today": False, "handshake.fallback_kex": None})
        later = Predictor(alone, self._store).estimate(alone.combination()).row()
        saved = {one: (row[one] or 0) - (later[one] or 0) for one in (*_MEMORY, "up_B")}
        savings = [
            f"{saved[field] / 1024:.1f} KiB of {name}"
            for field, name in (("flash_B", "flash"), ("ram_B", "RAM"))
            if saved[field] >= 100
        ]
        savings += [f"{saved['up_B']:,} B in each handshake"] * (saved["up_B"] > 0)
        return say("retire", savings=tuple(savings)) if savings else ""


def _news(row: Row, today: Row) -> list[str]:
    """The protocol and the algorithms that today's handshake lacks."""
    old = Combination.of(today).algorithms
    protocol = [PROTOCOLS[row["protocol"]].label] * (row["protocol"] != today["protocol"])
    algorithms = dict.fromkeys(Combination.of(row).algorithms)
    return protocol + [one for one in algorithms if one not in old]


def _firmware_work(step: Step, now: Scenario, row: Row, today: Row) -> dict[str, list[str]]:
    """Each kind of instruction, with the things that it is about."""
    table, old, new = step.scenario.handshake, today["library"], row["library"]
    switch = say("leave-modem" if now.library.in_modem else "replace-library", old=old, new=new)
    small = ", with the small-stack code" * (row["implementation"] != "fast")
    kept = [PROTOCOLS[today["protocol"]].label] * (row["protocol"] != today["protocol"])
    kept += [table.fallback_kex] if table.fallback_kex else []
    kept += ["today's root and keys"] * bool(today["auth"] and row["auth"] != today["auth"])
    sizes = [(key, size) for key, size in step.overrides.items() if key.startswith("build.")]
    has_new_tag = table.tag_B != step.scenario.today.tag_B
    return {
        "%s": [switch] * (new != old),
        f"Enable %s{small}.": _news(row, today),
        "Use a cipher suite with %s.": [f"a {table.tag_B} B tag"] * has_new_tag,
        "Keep %s as the fallback.": kept if table.keeps_today else [],
        "Raise %s.": [f"{key} to {size:,}" for key, size in sizes if size],
    }


def _sentences(work: dict[str, list[str]], done: Collection[object]) -> str:
    left = {words: [one for one in things if one not in done] for words, things in work.items()}
    return " ".join(words % listed(things) for words, things in left.items() if things)


def _newer_server(scenario: Scenario, row: Row) -> str | None:
    """A later release of the same server that can take the row, as openssl-3.5 after 3.0."""
    program, combination = scenario.server.preset.partition("-")[0], Combination.of(row)
    for name in scenario.presets.of("servers"):
        if name.partition("-")[0] == program and name != scenario.server.preset:
            newer = scenario.vary({"server": None}).vary({"server.preset": name})
            if not Server(newer).lacking(combination):
                return name
    return None


def _server_change(scenario: Scenario, row: Row, today: Row, done: Collection[object]) -> str:
    server = Server(scenario)
    protocol, old = PROTOCOLS[row["protocol"]], PROTOCOLS[today["protocol"]]
    news = [one for one in _news(row, today) if one not in done]
    words = [f"Support {listed(news)}."] if news else []
    if protocol.transport != old.transport and protocol.label in news:
        words.append(f"{protocol.label} runs on {protocol.transport.upper()} only.")
    if row["stage"] == RESEARCH:
        return " ".join([*words, protocol.caveat])
    if row["server_support"] == "unknown" and not server.is_stated:
        return " ".join([*words, say("device-is-server")])
    facts = server.facts(Combination.of(row), done)
    support = facts["support"] if done else row["server_support"]
    code = f"support-{support}"
    if support == "default" and facts["how"] != NO_KNOWN_WAY:
        code = "support-once-built"
    elif support == "no" and server.table(row["protocol"]).managed:
        code = "provider-lacks"
    elif support == "no":
        facts["newer"] = _newer_server(scenario, row)
        code = "server-too-old" if facts["newer"] else "own-server-lacks"
    words.append(say(code, **facts))
    if row["stage"] == FULL and row["auth"]:
        words.append(say("server-keeps-both" if today["auth"] else "server-gets-key"))
    return " ".join(words)


def _pki_change(scenario: Scenario, row: Row) -> str:
    if row["stage"] == KEY_EXCHANGE:
        return NO_CHANGE
    if row["credential"] == PSK:
        return say("pki-psk")
    kind = "raw key" if row["credential"] == RAW_KEY else "certificate"
    issued = [f"the server a {kind} with {row['auth']}"]
    issued += [f"each client one with {row['client_auth']}"] * bool(row["client_auth"])
    if row["credential"] == RAW_KEY:
        return f"Give {listed(issued)}, and store each public key at the other end."
    stored = "the server's key" if PROTOCOLS[row["protocol"]].stores_server_key else "its root"
    depth = len(scenario.handshake.intermediates)
    ca = f"a CA with {row['ca']}" + f" and {counted(depth, 'intermediate')}" * bool(depth)
    return f"Set up {ca}, and store {stored} on each client. Issue {listed(issued)}."
