"""What a page and the image process can reach. A script of the test's own plays the engine."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import aiohttp
import pytest

from fixtures import SAMPLES
from tests.support.processes import browsers, decoders, descendants
from thumbnailer.render import Renderer, RenderError, RenderOptions
from thumbnailer.render.browser import origin

PDF = SAMPLES / "report.pdf"


@pytest.fixture
async def run_in_page(tmp_path):
    async with Renderer(RenderOptions(timeout=30)) as renderer:
        await renderer.render(SAMPLES / "plan.pptx")
        engine = renderer._browsers._session._origin._assets["pdf.js"] = tmp_path / "engine.js"
        engine.write_text("""
            export async function draw() {
              const { run } = await import("/assets/script.js");
              console.log(JSON.stringify(await run()));
              return {};
            }""")
        script = renderer._browsers._session._origin._assets["script.js"] = tmp_path / "script.js"

        async def run(body):
            script.write_text(f"export async function run() {{ {body} }}")
            notes = []
            await renderer.render(PDF, trace=notes.append)
            return json.loads([note for note in notes if "console: " in note][-1][9:])

        yield run


async def test_nothing_is_carried_between_documents(run_in_page):
    script = """
        const found = [globalThis.mark, localStorage.mark, document.cookie,
          ...(await indexedDB.databases()), ...(await caches.keys())].filter(Boolean);
        globalThis.mark = localStorage.mark = "x";
        document.cookie = "mark=x; path=/";
        await caches.open("mark");
        await new Promise((done) => { indexedDB.open("mark").onsuccess = done; });
        return { found, wrote: localStorage.mark + document.cookie, address: location.href };"""
    first, second = await run_in_page(script), await run_in_page(script)
    assert first["wrote"] == "xmark=x"
    assert second["found"] == []
    assert first["address"] != second["address"]
    async with aiohttp.ClientSession() as client:
        for path in first["address"] + "document", second["address"] + "../assets/../tab.py":
            assert (await client.get(path)).status == 404


@pytest.fixture(params=["with its policy", "without its policy"])
def policy(request, monkeypatch):
    """The network must stay closed even to a page that has escaped the content policy."""
    if request.param == "without its policy":
        monkeypatch.setattr(origin, "POLICY", "")


async def test_no_request_reaches_another_listener(policy, run_in_page):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        port = tcp.getsockname()[1]
        udp.bind(("127.0.0.1", port))
        attempts = await run_in_page(f"""
            let attempts = 0;
            for (const host of ["127.0.0.1:{port}", "localhost:{port}"]) {{
              for (const attempt of [
                () => fetch(`http://${{host}}/`, {{ mode: "no-cors" }}),
                () => {{ new Image().src = `http://${{host}}/`; }},
                () => navigator.sendBeacon(`http://${{host}}/`, "x"),
                () => new WebSocket(`ws://${{host}}/`),
                () => new WebTransport(`https://${{host}}/`).ready,
                () => window.open(`http://${{host}}/`),
                () => document.body.append(
                  Object.assign(document.createElement("iframe"), {{ src: `http://${{host}}/` }})),
                () => {{
                  const urls = [`stun:${{host}}`, `turn:${{host}}?transport=tcp`];
                  const peer = new RTCPeerConnection(
                    {{ iceServers: [{{ urls, username: "a", credential: "b" }}] }});
                  peer.createDataChannel("x");
                  return peer.setLocalDescription();
                }},
              ]) Promise.try(attempt).catch(() => {{}}, attempts++);
            }}
            await new Promise((done) => setTimeout(done, 1500));
            return attempts;""")
        assert attempts == 16
        for listener, receive in (tcp, tcp.accept), (udp, lambda: udp.recv(1)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


async def test_runaway_memory_is_stopped(run_in_page):
    with pytest.raises(RenderError) as caught:
        await run_in_page("""
            const held = [];
            while (held.length < 24) held.push(new Uint8Array(2 ** 27).fill(1));
            return held.length;""")
    assert caught.value.code in ("too_large", "crashed")
    assert await run_in_page("return 1") == 1


async def test_sandbox_is_on_and_our_environment_stays_here(monkeypatch):
    monkeypatch.setenv("THUMBNAILER_SECRET", "not for renderers")
    async with Renderer() as renderer:
        await renderer.render(PDF)
        async with renderer._browsers.tab("pdf"):
            await asyncio.sleep(0.5)
            assert await renderer._browsers._session.chromium.is_sandboxed()
            [browser], [parser] = browsers(), decoders()
            assert browser.uids().real != 0
            for process in browser, parser:
                assert "not for renderers" not in str(process.environ())
            for process in parser, *descendants("--type=renderer"):
                limits = Path(f"/proc/{process.pid}/limits").read_text()
                assert int(re.search(r"Max data size +(\d+)", limits)[1]) <= 2 * 2**30


async def test_only_the_setting_turns_the_sandbox_off():
    renderer = Renderer(RenderOptions(browser_sandbox=False))
    async with renderer, renderer._browsers.tab("pdf"):
        assert await renderer._browsers._session.chromium.is_sandboxed() is False


def test_confined_process_reaches_nothing(tmp_path):
    (tmp_path / "secret").write_text("x")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX),
    ):
        script = f"""
            import json, os, socket
            from thumbnailer.render.parser.confinement import confine
            claimed, allowed = confine(), []
            for name, attempt in [
                ("files", lambda: open({str(tmp_path / "secret")!r})),
                ("files", lambda: open({str(tmp_path / "new")!r}, "w")),
                ("files", lambda: open(f"/proc/{{os.getppid()}}/environ")),
                ("TCP", lambda: socket.socket().connect({tcp.getsockname()})),
                ("UDP", lambda: socket.socket(type=2).sendto(b"x", {tcp.getsockname()})),
                ("Unix sockets", lambda: socket.socket(1).connect({str(tmp_path / "s")!r})),
                ("signals", lambda: os.kill(os.getppid(), 0)),
            ]:
                try:
                    attempt()
                    allowed.append(name)
                except PermissionError:
                    pass
            print(json.dumps([claimed, allowed]))"""
        output = subprocess.check_output([sys.executable, "-P", "-c", textwrap.dedent(script)])
    claimed, allowed = json.loads(output)
    if not claimed:
        pytest.skip("this kernel has no Landlock")
    assert not set(claimed) & set(allowed)
