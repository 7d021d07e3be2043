"""Seeded random products, for timing the commands on inputs that nobody tuned them to."""

import random
from typing import Any

Tables = dict[str, dict[str, Any]]

NETWORKS = ("nb-iot", "nb-iot-live", "lte-m", "lte-m-live", "ble", "broadband", "ethernet")
DEVICES = ("nrf9160", "nrf52840", "efm32gg11", "stm32f439", "esp32")
LIMITS = {
    "ram_KiB": (16, 32, 64, 128),
    "flash_KiB": (60, 100, 160, 256),
    "handshake_s": (1, 3, 10, 30),
    "battery_years": (3, 10, 15),
    "data_MB": (50, 200, 1000),
}


def random_scenario(seed: int) -> Tables:
    """A product with open algorithms. Seeds take turns at DTLS, loss and Zephyr's TCP."""
    draw = random.Random(seed)
    is_dtls, has_loss, has_zephyr = seed % 2, seed // 2 % 2, seed // 4 % 2
    handshake: dict[str, Any] = {"mutual": draw.random() < 0.6}
    if is_dtls or draw.random() < 0.5:
        handshake["protocol"] = "dtls13" if is_dtls else "tls13"
    if draw.random() < 0.2:
        handshake["library"] = "mbedtls"
    if draw.random() < 0.3:
        handshake["intermediates"] = ["ca"]
    usage: dict[str, Any] = {"reports_per_day": draw.choice((1, 4, 24, 96))}
    if draw.random() < 0.3:
        usage |= {"session": "kept", "keep_alive_s": draw.choice((60, 900))}
        usage["reconnects_per_day"] = draw.choice((1, 4))
    elif draw.random() < 0.3:
        usage["full_handshake_every"] = 10
    limited = draw.sample(sorted(LIMITS), draw.randint(1, 4))
    return {
        "handshake": handshake,
        "device": {"preset": draw.choice(DEVICES)},
        "network": {
            "preset": draw.choice(NETWORKS),
            "loss_pct": draw.choice((0.5, 2, 5, 10)) if has_loss else 0,
        },
        "tcp": {"preset": "zephyr-4"} if has_zephyr else {},
        "usage": usage,
        "budget": {key: draw.choice(LIMITS[key]) for key in limited},
    }
