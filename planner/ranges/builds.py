"""How far the unstated keys of ``[build]`` can move CPU time, RAM and flash.

Each key takes in turn every value that products ship with. What one key does to several
operations adds up, and different keys are independent.
"""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from ...models.compute import Processor, operation_ms
from ...models.memory import workspace
from ...models.operation_memory import Library, needs
from ...models.wire import Operation
from ..costs import Costs, Full, Timed
from ..device_models import library_memory
from ..scenario import is_stated
from ..scenario.tables.build import OF_THE_FIRMWARE
from .uncertainty import EXACT, Spread, combined

_SMALL_BUFFER_B = 2048
_SIZES = ("ram_B", "flash_B")
_ByKey = Sequence[Spread]
"""In the order of the unstated keys."""


class BuildUncertainty:
    """For one scenario."""

    def __init__(self, costs: Costs) -> None:
        self._costs, self._device = costs, costs.device
        self.of_operation = cache(self._time_operation)
        self._of_operations = cache(self._time_operations)
        self._of_linked, self._work_B = cache(self._memory), cache(_work_B)
        is_known = is_stated(costs.scenario.figure("build.record_in_B")) or costs.library.in_modem
        self._unstated_buffers_B = 0 if is_known else costs.library.buffers.fixed_B

    def of_time(self, timed: Timed, implementation: str) -> tuple[Spread, Spread]:
        """In ms: the spread of the operations, and that of the bytes."""
        of_bytes = self._of_byte_us.times((timed.up_B + timed.down_B) / 1000)
        return self._of_operations(timed.operations, implementation)[0], of_bytes

    def of_memory(self, linked: tuple[Operation, ...], implementation: str) -> dict[str, _ByKey]:
        """In bytes. Rows that link the same operations in any order share the result."""
        operations = sorted(set(linked), key=lambda one: (one.algorithm.name, one.name))
        return self._of_linked(tuple(operations), implementation)

    def of_symmetric(self, name: str) -> _ByKey:
        """One byte through a cipher or hash, in µs."""
        return [
            _around(
                self._device.processor.symmetric_us.get(name),
                (one.symmetric_us.get(name) for one in others),
            )
            for others in self._processors
        ]

    def of_buffers(self, full: Full) -> Spread:
        """In bytes. Unstated record buffers may be as small as the handshake allows."""
        sent_B = (full.timed.up_B, full.timed.down_B)
        least_B = sum([max(size_B, _SMALL_BUFFER_B) for size_B in sent_B])
        return Spread(max(self._unstated_buffers_B - least_B, 0), 0.0)

    def widest(self, field: str, full: Full, implementation: str) -> str | None:
        """The unstated key that moves a prediction's field most, if the user can state it."""
        key = self._widest(field, full, implementation)
        is_of_another_library = self._costs.scenario.switches_library and key not in OF_THE_FIRMWARE
        # Nobody outside its maker knows a modem's build.
        return None if is_of_another_library or self._costs.library.in_modem else key

    def _widest(self, field: str, full: Full, implementation: str) -> str | None:
        if field in _SIZES:
            widths = [sum(one) for one in self.of_memory(full.linked, implementation)[field]]
            if field == "ram_B" and self.of_buffers(full).below > max(widths, default=0):
                return "record_in_B"
        else:
            timed = full.timed
            by_key = self._of_operations(timed.operations, implementation)[1]
            pairs = zip(by_key, self._by_key_byte_us, strict=True)
            widths = [sum(ms) + sum(us) * (timed.up_B + timed.down_B) / 1000 for ms, us in pairs]
        width, key = max(zip(widths, self._device.unstated, strict=True), default=(0, None))
        return key if width else None

    @cached_property
    def _processors(self) -> list[list[Processor]]:
        device = self._device
        return [list(map(device.processor_of, device.other_builds(key))) for key in device.unstated]

    @cached_property
    def _libraries(self) -> list[list[Library]]:
        scenario, device = self._costs.scenario, self._device
        return [
            [library_memory(scenario, build) for build in device.other_builds(key)]
            for key in device.unstated
        ]

    @cached_property
    def _by_key_byte_us(self) -> _ByKey:
        byte_us = self._device.processor.byte_us
        return [_around(byte_us, (one.byte_us for one in others)) for others in self._processors]

    @cached_property
    def _of_byte_us(self) -> Spread:
        return combined(*self._by_key_byte_us)

    def _time_operation(self, operation: Operation, implementation: str) -> _ByKey:
        time_ms = operation_ms(operation, implementation, self._device.processor)
        return [
            _around(time_ms, (operation_ms(operation, implementation, one) for one in others))
            for others in self._processors
        ]

    def _time_operations(
        self, operations: tuple[Operation, ...], implementation: str
    ) -> tuple[Spread, _ByKey]:
        each = [self.of_operation(operation, implementation) for operation in operations]
        each = each or [[EXACT] * len(self._processors)]
        by_key = [Spread(*map(sum, zip(*one, strict=True))) for one in zip(*each, strict=True)]
        return combined(*by_key), by_key

    def _memory(self, operations: tuple[Operation, ...], implementation: str) -> dict[str, _ByKey]:
        """The operation with the largest work space decides the RAM."""

        def sizes_B(library: Library) -> tuple[float, float]:
            code_B = workspace(operations, implementation, library).code_B or 0
            most_B = max(
                [self._work_B(one, implementation, library) for one in operations], default=0
            )
            return most_B, code_B + (library.base_flash_B or 0)

        own = sizes_B(self._costs.library)
        others = [list(map(sizes_B, libraries)) for libraries in self._libraries]
        return {
            field: [_around(own[index], (one[index] for one in each)) for each in others]
            for index, field in enumerate(_SIZES)
        }


def _work_B(operation: Operation, implementation: str, library: Library) -> float:
    parts = needs(operation, implementation, library)
    return max([need.heap_B + (need.stack_B or 0) for need in parts], default=0)


def _around(value: float | None, others: Iterable[float | None]) -> Spread:
    known = [one for one in others if one is not None]
    if value is None:
        return EXACT
    return Spread(value - min([value, *known]), max([value, *known]) - value)
