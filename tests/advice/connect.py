"""Captures one connection between a server and a client, in a network of their own.

Usage: unshare --net --map-root-user python connect.py CAPTURE SERVER_COMMAND CLIENT_COMMAND
"""

import shlex
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.captures import as_pcap

EVERY_PROTOCOL, ETHERNET_HEADER_B = 3, 14
SO_TIMESTAMP = 29


def main(capture, server_command, client_command):
    subprocess.run(["ip", "link", "set", "lo", "up", "mtu", "1500"], check=True)
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(EVERY_PROTOCOL))
    tap.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    tap.bind(("lo", 0))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(shlex.split(server_command), **pipes) as server:
        try:
            assert any(b"ACCEPT" in line for line in server.stdout)
            client = subprocess.run(shlex.split(client_command), timeout=60)
        finally:
            server.terminate()
    packets = []
    tap.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            frame, [(_, _, stamp)], _, (_, _, direction, *_) = tap.recvmsg(1 << 17, 64)
            seconds, microseconds = struct.unpack("ll", stamp)
            if direction == socket.PACKET_HOST:
                packets.append((seconds + microseconds / 1e6, frame[ETHERNET_HEADER_B:]))
    Path(capture).write_bytes(as_pcap(packets))
    return client.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
