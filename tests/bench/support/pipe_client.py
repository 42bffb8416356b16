"""Times one tool call through ordinary pipes, beside a program that only writes the same reply.

Usage: pipe_client.py SHIM CALL_PARAMS_JSON ROUND_COUNT. Prints both medians in milliseconds as a JSON array.
Node.js connects its children through socket pairs, whose buffers are larger than a pipe's.
"""

import json
import statistics
import subprocess
import sys
import time

ECHO_SCRIPT = """
import os, sys
reply = sys.stdin.buffer.readline()
os.write(1, reply)
for _ in sys.stdin.buffer:
    os.write(1, reply)
"""


def spawn(*command: str) -> subprocess.Popen:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def encode_request(request_id: int, method: str, params: dict) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}).encode() + b"\n"


def exchange(process: subprocess.Popen, line: bytes) -> bytes:
    process.stdin.write(line)
    process.stdin.flush()
    return next(message for message in process.stdout if b'"method":"notifications/' not in message[:80])


def measure_exchange(process: subprocess.Popen, line: bytes) -> float:
    start_time = time.perf_counter()
    exchange(process, line)
    return (time.perf_counter() - start_time) * 1000


def main() -> None:
    params, round_count = json.loads(sys.argv[2]), int(sys.argv[3])
    with spawn(sys.argv[1]) as shim, spawn(sys.executable, "-c", ECHO_SCRIPT) as echo:
        handshake = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        exchange(shim, encode_request(0, "initialize", handshake))
        shim.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        reply = exchange(shim, encode_request(1, "tools/call", params))
        assert "structuredContent" in json.loads(reply).get("result", {}), reply[:400]
        exchange(echo, reply)
        requests = [encode_request(2 + index, "tools/call", params) for index in range(round_count)]
        samples = [(measure_exchange(shim, line), measure_exchange(echo, line)) for line in requests]
    print(json.dumps([statistics.median(times) for times in zip(*samples)]))


main()
