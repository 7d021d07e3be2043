"""Lower bounds on what ``daily_use`` gives, for arrays of handshakes at once."""

from typing import Any

import numpy as np

from .battery import SECONDS_PER_DAY
from .energy import Activity, Draw
from .sessions import Schedule

_ROUNDING = 1 - 1e-12


def least_report(schedule: Schedule, connection: Activity, report: Activity) -> Activity:
    """No more than a mean report in any field, where ``connection`` is a lower bound."""
    share = schedule.handshakes_per_day / schedule.reports_per_day
    return Activity._make(
        share * whole + (1 - share) * (plain if share <= 1 else np.minimum(plain, whole))
        for whole, plain in zip(connection, report, strict=True)
    )


def least_daily_B(schedule: Schedule, report: Activity, keep_alive: Activity) -> Any:
    """A day's bytes, from ``least_report``."""
    return _ROUNDING * (
        schedule.reports_per_day * (report.sent_B + report.received_B)
        + schedule.keep_alives_per_day * (keep_alive.sent_B + keep_alive.received_B)
    )


def least_report_mJ(draw: Draw, schedule: Schedule, report: Activity) -> Any:
    """A mean report's energy, from ``least_report``."""
    active_mJ = _active_mJ(draw, report)
    woken_mJ = active_mJ + draw.wake_mJ + draw.tail_mW * draw.tail_s
    if draw.tail_s:
        # A longer report may reach the next one's start, and then the radio never sleeps.
        awake_mJ = _least_connected_mW(draw) * schedule.before_report_s
        woken_mJ = np.minimum(woken_mJ, np.maximum(active_mJ, awake_mJ))
    return _ROUNDING * woken_mJ


def least_rest_mJ(draw: Draw, schedule: Schedule, plain: Activity) -> Any:
    """What a report takes beside its handshake. A handshake could cut a long tail short."""
    sleeps = schedule.before_report_s > 2 * draw.tail_s
    return least_report_mJ(draw, schedule, plain) if sleeps else 0.0


def least_shifted_mJ(modelled_mJ: Any, own_mJ: float, before_mJ: Any) -> Any:
    """A measured energy, carried over from a handshake that is modelled at ``before_mJ``."""
    least_mJ = own_mJ * np.minimum(modelled_mJ / (before_mJ or np.inf), 1) / 2
    return _ROUNDING * np.maximum(own_mJ + modelled_mJ - before_mJ, least_mJ)


def least_daily_mJ(
    draw: Draw, schedule: Schedule, report_mJ: Any, keep_alive: Activity, paging_mW: float
) -> Any:
    """A day's reports and keep-alives, less the paging that they replace."""
    keep_alive_mJ = _active_mJ(draw, keep_alive)
    # Handshakes could fill the pause after a keep-alive, but only if the day holds enough of them.
    wakes = schedule.reports_per_day + schedule.keep_alives_per_day
    day_mJ = schedule.reports_per_day * report_mJ + schedule.keep_alives_per_day * keep_alive_mJ
    pause_s = schedule.before_keep_alive_s - keep_alive.duration_ms / 1000
    woken_mJ = day_mJ + schedule.keep_alives_per_day * (draw.wake_mJ + draw.tail_mW * draw.tail_s)
    if draw.tail_s:
        filled_mJ = _least_active_mW(draw) * wakes * (pause_s - draw.tail_s)
        woken_mJ = np.minimum(woken_mJ, np.maximum(day_mJ, filled_mJ))
    saved_mJ: Any = paging_mW * SECONDS_PER_DAY
    if paging_mW < (connected_mW := _least_connected_mW(draw)):
        saved_mJ = np.minimum(saved_mJ, woken_mJ * paging_mW / connected_mW)
    return _ROUNDING * woken_mJ - saved_mJ


def _least_active_mW(draw: Draw) -> float:
    return min(draw.waiting_mW, draw.transmit_mW, draw.receive_mW)


def _least_connected_mW(draw: Draw) -> float:
    return min(_least_active_mW(draw), draw.tail_mW) if draw.tail_s else _least_active_mW(draw)


def _active_mJ(draw: Draw, activity: Activity) -> Any:
    """``exchange_energy`` without waking and tail, in a form that never falls as a field grows."""
    duration_ms, cpu_ms, sent_B, received_B, sent, received = activity
    transmit_ms = 8 * (sent_B + sent * draw.packet_overhead_B) / draw.transmit_kbps
    receive_ms = 8 * (received_B + received * draw.packet_overhead_B) / draw.receive_kbps
    return (
        draw.cpu_mW * cpu_ms
        + draw.transmit_mW * transmit_ms
        + draw.receive_mW * receive_ms
        + _least_active_mW(draw) * np.maximum(duration_ms - transmit_ms - receive_ms, 0)
    ) / 1000
