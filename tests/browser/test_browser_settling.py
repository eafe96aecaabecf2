import asyncio

import pytest
from aiohttp import web

from footwork import Browser
from footwork.core.settings import Settings

SHOW = "out.textContent = 'Ripe'"
LATE_EFFECTS = {
    "timer, then a slow fetch": f"setTimeout(() => fetch('/slow').then(() => {SHOW}), 300)",
    "slow body": f"fetch('/drip').then(reply => reply.text()).then(() => {SHOW})",
    "xhr": "const x = new XMLHttpRequest(); x.open('GET', '/slow');"
    f"x.onload = () => {SHOW}; x.send()",
    "indexeddb": "const o = indexedDB.open('d' + Math.random());"
    "o.onupgradeneeded = () => o.result.createObjectStore('s');"
    "o.onsuccess = () => { const s = o.result.transaction('s').objectStore('s'); let n = 200;"
    f"(function f() {{ n-- ? s.get(n).onsuccess = f : {SHOW} }})() }}",
    "lazy module": f"import('/lazy.js').then(() => {SHOW})",
    "frames": f"let n = 9; (function f() {{ n-- ? requestAnimationFrame(f) : {SHOW} }})()",
    "interval": f"const i = setInterval(() => {{ clearInterval(i); {SHOW} }}, 300)",
    "transition": f"out.style.cssText = 'opacity: 0'; {SHOW}; out.offsetTop; "
    "out.style.cssText = 'transition: opacity 1s 0.5s'",
    "late navigation": "setTimeout(() => location = '/slow', 200)",
    "long timer": f"setTimeout(() => {SHOW}, 1500)",
}
BUSY = """<script>setInterval(() => fetch('/never'), 900);
    (async () => { for (;;) { await fetch('/'); await new Promise(r => setTimeout(r, 50)) } })();
    (function spin() { document.title = Math.random(); requestAnimationFrame(spin) })()</script>"""


@pytest.fixture(autouse=True)
def slow_routes(site):
    def after(seconds, text, kind="text/html"):
        async def answer(request):
            await asyncio.sleep(seconds)
            return web.Response(text=text, content_type=kind)

        return answer

    async def drip(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b" " * 2000)
        await asyncio.sleep(0.4)
        return response

    site.routes |= {
        "/slow": after(0.6, "Ripe"),
        "/lazy.js": after(0.4, "", "text/javascript"),
        "/never": after(600, ""),
        "/drip": drip,
    }


@pytest.mark.parametrize("script", LATE_EFFECTS.values(), ids=LATE_EFFECTS)
async def test_a_step_waits_for_what_it_caused(script, site, reader):
    async with reader.open(site.page(f'<button onclick="{script}">Go</button><p id=out>')) as env:
        assert "Ripe" in (await env.step("click", id=1)).page


@pytest.mark.parametrize(
    "script",
    [
        f"clearTimeout(window.t); t = setTimeout(() => fetch('/slow').then(() => {SHOW}), 900)",
        f"const due = Date.now() + 400; setTimeout(function f() {{"
        f"Date.now() < due ? setTimeout(f, due - Date.now()) : {SHOW} }}, 400)",
        f"const t = setTimeout(() => out.remove(), 1900);"
        f"fetch('/slow').then(() => {{ clearTimeout(t); {SHOW} }})",
    ],
    ids=["debounce", "debounce that reads the clock", "time-out"],
)
async def test_hurrying_a_debounce_changes_no_result(script, site, reader):
    async with reader.open(site.page(f'<input oninput="{script}"><p id=out>')) as env:
        assert "Ripe" in (await env.step("type", id=1, text="fig")).page


async def test_a_step_does_not_wait_for_what_it_did_not_cause(site, reader):
    fading = f"{SHOW}; setTimeout(() => out.remove(), 4000)"
    async with reader.open(
        site.page(f'{BUSY}<button onclick="{fading}">Go</button><p id=out>')
    ) as env:
        seen = await env.step("click", id=1)
    assert "Ripe" in seen.page
    assert "still loading" not in seen.feedback


async def test_a_page_that_draws_itself_late_is_waited_for(site, reader):
    url = site.page(f"<p id=out>Loading…</p><script>setTimeout(() => {SHOW}, 800)</script>")
    async with reader.open(url) as env:
        assert "Ripe" in env.view.page


@pytest.mark.parametrize(
    ("script", "feedback"),
    [
        ("for (;;);", "script hung"),
        ("location = '/never'", "took too long"),
        ("fetch('/never')", "still loading"),
        ("for (;;) alert('again')", "hung"),
        ("setInterval(() => { for (;;); })", "hung"),
    ],
)
async def test_no_page_can_hang_a_step(script, feedback, site):
    url = site.page(f'<button onclick="{script}">Go</button>')
    settings = Settings(browser={"action_seconds": 2})
    async with Browser(settings=settings) as browser, browser.open(url) as env:
        assert feedback in (await env.step("click", id=1)).feedback
        assert "Ripe" in (await env.step("goto", url="/slow")).page
