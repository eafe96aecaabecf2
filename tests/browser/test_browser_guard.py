import asyncio

import pytest
from aiohttp import web
from browsing import find
from hypothesis import given, settings
from hypothesis import strategies as st

from footwork import Browser
from footwork.core.errors import SettingsError, SiteError
from footwork.core.settings import Settings
from footwork.web.browser.rules import Request, Rules

WRITES = {
    "put": "fetch('/save', {method: 'PUT'})",
    "xhr": "const x = new XMLHttpRequest(); x.open('POST', '/save'); x.send()",
    "worker": "new Worker('/worker.js')",
    "shared worker": "new SharedWorker('/worker.js')",
    "frame": "document.body.insertAdjacentHTML('beforeend', '<iframe src=/poster></iframe>')",
    "pop-up": "window.open('/poster')",
    "form in a new tab": "document.querySelector('form').submit()",
    "service worker": "navigator.serviceWorker.register('/worker.js')",
    "harmful link": "location = '/save?action=delete'",
}


async def until(condition, seconds=5):
    for _ in range(seconds * 50):
        if condition():
            return True
        await asyncio.sleep(0.02)
    return False


def saved(site):
    return [request for request in site.requests if " /save" in request]


@pytest.mark.parametrize("script", WRITES.values(), ids=WRITES)
async def test_a_write_leaves_only_when_writes_are_allowed(script, site, reader, writer):
    site.routes["/worker.js"] = "fetch('/save', {method: 'POST'})"
    site.page("<script>fetch('/save', {method: 'POST'})</script>", "/poster")
    url = site.page(
        f'<button onclick="{script}">Go</button>'
        "<form method=post action=/save target=_blank></form>"
    )
    async with reader.open(url) as env:
        await env.step("click", id=find(env.view, "Go"))
        assert await until(lambda: env.blocked)
        assert env.blocked[0].address == "/save"
    assert saved(site) == []
    async with writer.open(url) as env:
        await env.step("click", id=find(env.view, "Go"))
        assert await until(lambda: saved(site))


async def test_a_beacon_belongs_to_the_step_that_sent_it(site, writer):
    received = []

    async def slow(request):
        await asyncio.sleep(0.3)
        received.append(await request.text())
        return web.Response(status=204)

    site.routes["/save"] = slow
    url = site.page("<button onclick=\"navigator.sendBeacon('save?v=1', 'rain')\">Go</button>")
    async with writer.open(url) as env:
        await env.step("click", id=find(env.view, "Go"))
        assert received == ["rain"]


async def test_a_page_sends_nothing_as_it_is_left_or_closed(site):
    parting = """<script>onpagehide = () => {
        navigator.sendBeacon('/save'); fetch('/save', {method: 'POST', keepalive: true}) };
        fetchLater?.('/save', {method: 'POST'})</script><a href=/next>Next</a>"""
    site.page(parting, "/next")
    async with Browser() as browser, browser.open(site.page(parting)) as env:
        assert (await env.step("click", id=1)).url.endswith("/next")
    await asyncio.sleep(0.3)
    assert saved(site) == []


@pytest.mark.parametrize("in_worker", [False, True])
async def test_a_read_only_socket_listens_but_sends_nothing(in_worker, site, reader, writer):
    received = []

    async def socket(request):
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        await channel.send_str("rain at noon")
        async for message in channel:
            received.append(message.data)
        return channel

    connect = "const socket = new WebSocket('/socket');"
    site.routes["/socket"] = socket
    site.routes["/relay.js"] = (
        f"{connect} socket.onmessage = e => postMessage(e.data);"
        "onmessage = e => socket.send(e.data)"
    )
    if in_worker:
        connect = "const socket = new Worker('/relay.js'); socket.send = socket.postMessage;"
    url = site.page(
        f"<p id=out></p><script>{connect} socket.onmessage = e => out.textContent = e.data</script>"
        "<button onclick=\"socket.send('water')\">Send</button>"
    )
    for browser, expected in ((reader, []), (writer, ["water"])):
        async with browser.open(url) as env:
            await env.page.get_by_text("rain at noon").wait_for()
            seen = await env.step("click", id=find(env.view, "Send"))
            assert received == expected
            assert ("blocked" in seen.feedback, bool(env.writes)) == (not expected, bool(expected))


async def test_no_part_of_a_page_reaches_a_private_address_that_was_not_named(
    site, other_site, writer
):
    other, by_name = other_site.url, other_site.url.replace("127.0.0.1", "localhost")
    url = site.page(
        f"<link rel=prefetch href={other}/a><link rel=stylesheet href={by_name}/b>"
        f"<img src={other}/c><iframe src={other}/d></iframe><script src={by_name}/e></script>"
        f"<script>fetch('{other}/f'); new WebSocket('{other}/g'); new EventSource('{other}/h')"
        f"</script><a target=_blank href={other}/i>Away</a>"
    )
    async with writer.open(url) as env:
        seen = await env.step("click", id=find(env.view, "Away"))
        assert "blocked" in seen.feedback
        assert (seen.url, len(env.context.pages)) == (url, 1)
    assert other_site.requests == []


async def test_an_episode_cannot_reach_the_site_of_another(site, other_site, reader):
    url = site.page(f"<img src={other_site.url}/picture><p>Home")
    async with reader.open(other_site.page("<p>Elsewhere")), reader.open(url):
        assert "GET /picture" not in other_site.requests


async def test_goto_opens_nothing_but_the_site(site, other_site, reader, tmp_path):
    (tmp_path / "private.txt").write_text("compost recipe")
    addresses = (tmp_path / "private.txt").as_uri(), "javascript:document.write(1)", other_site.url
    async with reader.open(site.page("<p>Home")) as env:
        for address in (*addresses, "chrome://version", "data:text/html,hi", "http://[", "/logout"):
            seen = await env.step("goto", url=address)
            assert (seen.ok, "blocked" in seen.feedback.lower()) == (False, True), address
            assert "Home" in seen.page


async def test_the_user_is_told_the_line_that_allows_a_request_and_it_does(site, caplog):
    site.routes["/graphql"] = "three pears"
    url = site.page(
        "<button onclick=\"fetch('/graphql?key=7', {method: 'POST'}).then(r => r.text())"
        '.then(t => this.after(t))">Ask</button>'
    )
    async with Browser() as browser, browser.open(url) as env:
        assert "pears" not in (await env.step("click", id=1)).text
    assert '[browser] allow = ["POST /graphql"]' in caplog.text
    assert "key=7" not in caplog.text
    allowing = Settings(browser={"allow": ["POST /graphql"]})
    async with Browser(settings=allowing) as browser, browser.open(url) as env:
        assert "three pears" in (await env.step("click", id=1)).page
        assert env.writes == []


async def test_a_start_that_cannot_be_opened_is_one_clear_error(site, other_site, reader):
    async def leave(request):
        raise web.HTTPFound(other_site.url)

    site.routes["/"] = leave
    with pytest.raises(SiteError, match=r"\[crawl\] include"):
        await reader.open(site.url).__aenter__()
    with pytest.raises(SettingsError, match="HTTP addresses"):
        await reader.open("file:///").__aenter__()


@settings(derandomize=True, max_examples=200)
@given(
    st.sampled_from(["POST", "PUT", "PATCH", "DELETE", "PROPFIND", "WS"]),
    st.sampled_from(
        ["http://shop.test", "http://shop.test:81", "https://shop.test", "http://b.test"]
    ),
    st.lists(
        st.sampled_from(["/graphql", "/..", "/%2e%2e", "/a", "?", "#", "-admin", ";"]), max_size=4
    ),
    st.sampled_from(["Document", "Fetch", "Script", "Ping"]),
)
def test_read_only_rules_pass_no_write_but_the_listed_one(method, origin, pieces, kind):
    rules = Rules("http://shop.test/", Settings(browser={"allow": ["POST /graphql"]}))
    url = origin + "/" + "".join(pieces).removeprefix("/")
    if rules.refusal(Request(method, url, kind)) is None:
        assert (method, rules.explain(Request(method, url), "").address) == ("POST", "/graphql")


def test_no_remedy_would_allow_every_harmful_link_of_a_script():
    rules = Rules("http://wiki.test/", Settings())

    def remedy(path):
        request = Request("GET", f"http://wiki.test{path}", "Document")
        return rules.explain(request, rules.refusal(request)).remedy

    assert remedy("/logout?next=/") == '[crawl] harmless = ["/logout"]'
    assert remedy("/index.php?title=Oak&action=delete") == ""
