"""Runs the models in order: messages, CPU time, transport, energy, battery, budget."""

from functools import cache, cached_property, partial
from operator import attrgetter

from ..data.notice import caveat, warning
from ..data.store import StoreLike
from ..models.transports.types import Conversation
from .boot import Boot, boot_warnings
from .budget import BudgetCheck
from .checks import Checks
from .costs import Full
from .device_models import OwnBenchmarks
from .evaluator import Evaluator, Session
from .fields import Prediction
from .grades import Grades
from .handshakes import pinned, today_of, without
from .lifetime import Product
from .lifetime.checks import BUSY
from .lifetime.measured import Measured, measured_energy
from .own_benchmarks import own_benchmarks
from .policy import lacking
from .ranges.advice import Extrapolation
from .ranges.estimator import RangeEstimator, hold_the_parts
from .scenario import Combination, Scenario
from .scenario.tables.handshake import with_defaults

_identity = attrgetter("combination.protocol", "up_B", "down_B", "crypto_ms")
_Resumption = tuple[Session | None, Conversation | None]


class Predictor:
    """Everything about a scenario that no combination changes. Keep one for a whole search.

    ``own`` replaces the scenario's benchmark files. The ranges do not use the errors that were
    found on the board ``left_out``, so that it can test them.
    """

    def __init__(
        self,
        scenario: Scenario,
        store: StoreLike = None,
        own: OwnBenchmarks | None = None,
        left_out: str = "",
    ) -> None:
        own, measured = own or own_benchmarks(scenario, store), Measured()
        self.measured_handshake: Prediction | None = None
        """The model's prediction of the handshake that ``[energy]`` describes."""
        if scenario.energy.given:
            first = with_defaults(scenario.handshake, scenario.catalogue)
            subject = pinned(scenario, first) if scenario.measures_target else today_of(scenario)
            measured = measured_energy(subject, store)
            modelled = Predictor(subject.vary(without(subject, "energy")), store, own)
            self.measured_handshake = modelled.estimate(subject.combination())
        self.scenario = scenario
        self.evaluator = Evaluator(scenario, own=own)
        self.costs = self.evaluator.costs
        self.product = Product(scenario, self.evaluator, measured)
        self._left_out = left_out
        self._extrapolation = Extrapolation(scenario, self.evaluator.link)
        self._budget = BudgetCheck(scenario.budget)
        self._grades = Grades(self.costs, self.product.evidence)
        self._checks = Checks(self.costs)
        self._lacking = cache(partial(lacking, scenario))
        self._of_scenario = (own.warnings if own else ()) + self.product.notices
        self._boot = Boot(scenario, own, left_out) if scenario.update.bootloader else None
        self._of_scenario += tuple(boot_warnings(scenario, self._boot))
        self._resumed: dict[tuple[object, ...], _Resumption] = {}

    @cached_property
    def ranges(self) -> RangeEstimator:
        """What gives each value its range."""
        return RangeEstimator(self.costs, self.product.measured, self._left_out)

    def estimate(self, combination: Combination) -> Prediction:
        """The values, obstacles and margins, with only the warnings on the product's life.

        It has no ranges, so no limit is ``too_close``.
        """
        prediction = self._values(combination, self.costs.full(combination))[0]
        self._budget.judge(prediction)
        return prediction

    def _values(self, combination: Combination, full: Full) -> tuple[Prediction, Session | None]:
        timed, footprint = full.timed, full.footprint
        prediction = Prediction(
            combination, timed.up_B, timed.down_B, ram_B=footprint.ram_B, flash_B=footprint.flash_B
        )
        prediction.library = self.scenario.handshake.library
        session = self.evaluator.session(combination, timed=timed)
        vars(prediction).update(session.times(self.scenario.device.role) if session else {})
        resumed = self._resumption(combination)[0]
        of_life = self.product_of(prediction).add_life(prediction, session, resumed)
        obstacles = dict.fromkeys(self._checks.obstacles(combination, full, session))
        prediction.warnings = [*of_life]
        prediction.obstacles = [*obstacles, *[BUSY] * (BUSY in of_life)]
        if self._boot:
            vars(prediction).update(self._boot.values)
            prediction.obstacles += self._boot.obstacles
        return prediction, session

    def predict(self, combination: Combination | None = None) -> Prediction:
        """The prediction of ``combination``, by default the scenario's own."""
        combination = combination or self.scenario.combination()
        full = self.costs.full(combination)
        timed = full.timed
        prediction, session = self._values(combination, full)
        uncertainties = self.ranges.add_ranges(prediction, full, self._resumption(combination)[1])
        prediction.evidence = self._grades.of(combination, timed, session, uncertainties)
        if self._boot:
            self._boot.add_ranges_and_grades(prediction)
            uncertainties = {**uncertainties, **self._boot.uncertainties}
        if self._is_unmeasured(prediction):
            self.product.measured.add_difference(prediction, self.scenario.usage)
        hold_the_parts(prediction)
        self._budget.judge(prediction)
        prediction.measure_next = self.ranges.measure_next(prediction, full, uncertainties)
        scenario, server = self.scenario, self.costs.server
        lacks = self._lacking(combination._replace(implementation=""))
        prediction.available = not lacks if lacks or scenario.library.offers else None
        prediction.server_support = server.support(combination)
        prediction.agreed_kex = agreed.kex if (agreed := server.agreed(combination)) else None
        notices = [*prediction.obstacles]
        if lacks:
            notices.append(caveat("not-available", library=prediction.library, lacking=lacks))
        resumes = self.product.routine(combination.protocol).resumes
        if resumes and (cause := self.costs.obstacle(combination, resumed=True)):
            notices.append(warning("resumption-fails", cause=cause))
        notices += self._checks.warnings(combination, full)
        if session:
            signing = uncertainties["response_ms"].above.signing
            notices += self._checks.of_session(prediction, session, signing)
        notices += self._extrapolation.of(timed.up_B + timed.down_B)
        notices += (*self._of_scenario, *prediction.warnings)
        prediction.warnings = list(dict.fromkeys(notices))
        return prediction

    def product_of(self, prediction: Prediction) -> Product:
        """The product, with any measured energy carried over to this handshake."""
        if not (self.measured_handshake and self._is_unmeasured(prediction)):
            return self.product
        product, modelled = self.product, Prediction(prediction.combination)
        product.measuring(Measured()).add_life(modelled, *self.sessions(prediction.combination))
        return product.measuring(product.measured.shifted(self.measured_handshake, modelled))

    def _is_unmeasured(self, prediction: Prediction) -> bool:
        """Whether ``[energy]`` describes a handshake that differs from this one."""
        measured = self.measured_handshake
        return measured is not None and _identity(measured) != _identity(prediction)

    def sessions(self, combination: Combination) -> tuple[Session | None, Session | None]:
        """The full handshake on the link, and the resumed one if the product resumes."""
        return self.evaluator.session(combination), self._resumption(combination)[0]

    def _resumption(self, combination: Combination) -> _Resumption:
        if not self.product.routine(combination.protocol).resumes:
            return None, None
        ticket_B = self.costs.ticket_B(combination)
        agreed = self.costs.server.agreed(combination) or combination
        key = (*combination[:2], *agreed[:2], combination.implementation, ticket_B)
        if key not in self._resumed:
            timed = self.costs.timed(combination, resumed=True)
            session = self.evaluator.session(combination, True, timed)
            self._resumed[key] = session, timed.conversation
        return self._resumed[key]
