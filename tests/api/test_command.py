"""`judou api` as a process, and the examples against it."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import aiohttp
import playwright
import pytest
from yarl import URL

from harness.api import client_of, free_port, in_loop, post, say, until_metric
from harness.commands import Background, judou, parse_lines
from harness.speech import paragraph, spoken

EXAMPLES = Path(__file__).parents[2] / "examples/api"
NODE = Path(playwright.__file__).parent / "driver/node"


def started(folder, **env):
    port = free_port()
    return Background(folder / "log", "api", "--http-port", port, env=env).ready(), f"http://127.0.0.1:{port}"


def test_the_examples_run_and_the_log_holds_neither_text_nor_token(tmp_path):
    server, address = started(tmp_path, JUDOU_API_TOKEN="0123secret")

    def run(*command):
        env = os.environ | {"JUDOU_API_TOKEN": "0123secret", "no_proxy": "127.0.0.1"}
        return subprocess.check_output([*command, address], env=env, encoding="utf-8", timeout=60)

    with server:
        one, several = parse_lines(run("sh", EXAMPLES / "punctuate.sh"))
        assert spoken(one["text"]) == "你好请问有什么可以帮您的吗" and len(several["results"]) == 2
        sentences = run(NODE, EXAMPLES / "stream.mjs").replace("sentence:", "")
        assert spoken(sentences) == "大家好今天我们讨论两件事你们都准备好了吗"
        assert server.stop() == 0
    assert "secret" not in server.output() and server.output().isascii()


@in_loop
async def test_a_signal_flushes_every_socket_and_finishes_every_request(tmp_path):
    server, address = started(tmp_path)
    speech = spoken(paragraph(0, 300))
    with server:
        async with client_of(address) as client:
            quiet, busy = await client.ws_connect("/v1/stream"), await client.ws_connect("/v1/stream")
            request = asyncio.create_task(post(client, {"text": speech * 3}))
            await until_metric(client, "judou_api_connections 3.0")
            await say(quiet, "我们还没", {"text": "说完", "final": False})
            await say(busy, speech, *(speech[n : n + 10] for n in range(0, 1000, 10)))
            server.process.terminate()
            for connection, said in ((quiet, "我们还没说完"), (busy, speech + speech[:1000])):
                assert spoken("".join([message.json()["text"] async for message in connection])) == said
                assert connection.close_code == aiohttp.WSCloseCode.GOING_AWAY
            assert spoken((await request)[1]["text"]) == speech * 3
        assert server.process.wait(30) == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--http-port", "0"], "needs an http_port"), (["--api-token", "secret"], "unrecognized arguments")],
)
def test_it_refuses_to_start(flags, cause):
    done = judou("api", *flags)
    assert done.returncode and cause in done.stderr


def test_it_loads_no_kafka_client():
    code = "import sys, judou_stream.cli.api; print(*{'aiokafka', 'faust', 'confluent_kafka'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_malformed_request_puts_none_of_its_bytes_in_the_log(tmp_path):
    server, address = started(tmp_path)
    requests = [
        "GET /healthz HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer 0123secret\r\r\n\r\n",
        "GET /v1/stream?session_id=张三secret HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "POST /v1/punctuate HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\nContent-Length: 6\r\n\r\nsecret",
    ]
    with server:
        for request in requests:
            with socket.create_connection(("127.0.0.1", URL(address).port)) as connection:
                connection.sendall(request.encode())
                assert b" 400 " in connection.recv(1000)
        assert server.stop() == 0
    assert "secret" not in server.output() and "Traceback" not in server.output()
