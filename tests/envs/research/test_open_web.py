"""Search services and live pages, against stand-ins on loopback."""

import asyncio
import json
import socket
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import aiohttp
import pytest

from footwork.core.errors import OutageError, SettingsError, WorkspaceError
from footwork.core.records import ToolCall
from footwork.core.settings.research import ToolSettings
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.layout import listed_in
from footwork.envs.research.site import open_site
from footwork.store.workspace import open_workspace

KEY = "stand-in-key-0123456789"
HTML = {"Content-Type": "text/html"}
PAGE = 200, HTML, "<title>Otters</title><p>An otter holds its breath for four minutes.</p>"


@contextmanager
def serving(routes):
    """A route is a reply, or a list of them with the last repeated: (status, headers, body)."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            given = json.loads(sent) if sent else parse_qs(url.query)
            requests.append(SimpleNamespace(path=url.path, given=given, headers=self.headers))
            reply = routes.get(url.path, (404, {}, ""))
            if isinstance(reply, list):
                reply = reply.pop(0) if len(reply) > 1 else reply[0]
            status, headers, body = reply
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        server.shutdown()


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("SERPER_API_KEY", KEY)
    with ExitStack() as stack:
        yield lambda routes: stack.enter_context(serving(routes))


def research(folder, *calls, more="", **open_web):
    """What each call shows, when all are made at once."""

    async def run(workspace):
        async with open_site(workspace, ToolSettings(reranker="")) as site:
            seen = await asyncio.gather(*map(ResearchEnvironment(site).execute, calls))
            return [observation.text for observation in seen]

    lines = [f"{key} = {json.dumps(value)}" for key, value in open_web.items()]
    (folder / "footwork.toml").write_text("\n".join(["[open_web]", *lines, more]))
    with open_workspace(folder, "write") as workspace:
        return asyncio.run(run(workspace))


def search(query="otters", **more):
    return ToolCall(name="search", arguments={"query": [query], **more})


def browse(folder, server, *urls, **open_web):
    calls = [ToolCall(name="visit", arguments={"url": url, "goal": "breath"}) for url in urls]
    named = {"search": "searxng", "url": server.url, "private_origins": [server.url]}
    return research(folder, *calls, **named | open_web)


def searxng(*results, silent=()):
    return 200, {}, {"query": "q", "results": results, "unresponsive_engines": silent}


def test_an_address_alone_is_no_opt_in(tmp_path, serve):
    server = serve({})
    with pytest.raises(WorkspaceError, match="holds no pages"):
        research(tmp_path, search(), url=server.url)
    assert not server.requests


def test_searxng_results_are_tidied_filtered_and_asked_for_once(tmp_path, serve):
    reply = searxng(
        {"url": "https://a.test/", "title": "Two\nlines", "content": "x", "publishedDate": None},
        {"url": "https://old.test/", "title": "Old", "publishedDate": "2001-02-03T00:00:00"},
        {"url": "javascript:alert(1)", "title": "Script"},
        {"url": None, "title": "Nowhere"},
        {"url": "http://10.0.0.1/", "title": "Private"},
        {"url": "https://leak.test/answers", "title": "Excluded"},
        {"url": "https://a.test/#again", "title": "Again"},
        {"url": "https://b.test/", "title": "B", "content": "y", "publishedDate": "2020-01-01"},
    )
    server = serve({"/searx/search": reply})
    call = search("!!g otters :fr a!b", year=2020)
    options = {"search": "searxng", "url": f"{server.url}/searx", "exclude": ["https://leak.test"]}
    seen, twin = research(tmp_path, call, call, **options)
    assert listed_in(seen) == [
        ("https://a.test/", "Two lines", "x"),
        ("https://b.test/", "B", "y"),
    ]
    assert research(tmp_path, call, **options) == [seen] == [twin]
    (request,) = server.requests
    assert request.given == {"q": ["g otters fr a!b 2020"], "format": ["json"]}
    assert KEY not in str(request.headers)


def test_serper_gets_the_key_and_the_year_and_is_tried_again(tmp_path, serve):
    found = {"organic": [{"link": "https://a.test/", "title": "A", "snippet": "x", "position": 1}]}
    server = serve({"/search": [(429, {"Retry-After": "0"}, ""), (200, {}, found)]})
    (seen,) = research(tmp_path, search(year=2020), search="serper", url=server.url)
    assert listed_in(seen) == [("https://a.test/", "A", "x")]
    request = server.requests[1]
    assert request.given == {"q": "otters", "tbs": "cdr:1,cd_min:1/1/2020,cd_max:12/31/2020"}
    assert request.headers["X-API-KEY"] == KEY
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("service", "reply", "error", "message"),
    [
        ("searxng", (403, HTML, "Forbidden"), SettingsError, "search.formats"),
        ("searxng", (404, {}, ""), SettingsError, "open_web.url"),
        ("searxng", (429, {}, ""), OutageError, "429"),
        ("searxng", (200, HTML, "<html>"), OutageError, "not its JSON"),
        ("searxng", searxng(silent=[["google", "CAPTCHA"]]), OutageError, "engines"),
        ("serper", (403, {}, {"message": f"Unauthorized. {KEY}"}), SettingsError, "refuses"),
        ("serper", (400, {}, {"message": "Not enough credits"}), SettingsError, "credits"),
        ("serper", (307, {"Location": "/elsewhere"}, ""), SettingsError, "307"),
        ("serper", (500, {}, KEY), OutageError, "500"),
    ],
)
def test_a_failed_search_is_never_an_empty_one(tmp_path, serve, service, reply, error, message):
    server = serve({"/search": reply})
    for _ in range(2):
        with pytest.raises(error, match=message) as raised:
            research(tmp_path, search(), search=service, url=server.url, retries=0)
    assert KEY not in str(raised.value)
    assert [request.path for request in server.requests] == ["/search"] * 2 * (
        1 + (message == "engines")
    )


def test_a_suspended_engine_does_not_make_an_empty_search_an_outage(tmp_path, serve):
    silent = [["google", "Suspended"]]
    found = searxng({"url": "https://a.test/", "title": "A"}, silent=silent)
    server = serve({"/search": [searxng(silent=silent), found]})
    assert not listed_in(research(tmp_path, search(), search="searxng", url=server.url)[0])


def test_operators_that_serper_refuses_are_left_out(tmp_path, serve):
    found = {"organic": [{"link": "https://a.test/", "title": "A", "snippet": "x"}]}
    refusal = 400, {}, {"message": "Query pattern not allowed for free accounts"}
    server = serve({"/search": [refusal, (200, {}, found)]})
    (seen,) = research(tmp_path, search('"otters" site:a.test'), search="serper", url=server.url)
    assert listed_in(seen) and server.requests[1].given["q"].split() == ["otters", "a.test"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "searxng"}, "open_web.url"),
        ({"search": "searxng", "url": "http://me:secret@searx.test"}, "no login"),
        ({"search": "serper", "api_key_env": "FOOTWORK_UNSET"}, "holds no key"),
        ({"search": "serper", "url": "http://proxy.test"}, "in clear"),
    ],
)
def test_unusable_settings_are_refused_before_any_request(tmp_path, serve, options, message):
    with pytest.raises(SettingsError, match=message):
        research(tmp_path, **options)


def test_a_page_is_read_once_through_redirects_and_with_no_login(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("SITE_COOKIE", "session=secret")
    server = serve({"/old": (301, {"Location": "/otters"}, ""), "/otters": PAGE})
    login = f'[crawl.logins."{server.url}"]\ncookie_env = "SITE_COOKIE"'
    for _ in range(2):
        for seen in browse(tmp_path, server, *[f"{server.url}/old"] * 2, more=login):
            assert "four minutes" in seen
    assert [request.path for request in server.requests] == ["/robots.txt", "/old", "/otters"]
    assert not any("Cookie" in request.headers for request in server.requests)


def test_the_guard_decides_every_address(tmp_path, serve, monkeypatch):
    unnamed = serve({"/": PAGE})
    port = urlsplit(unnamed.url).port
    by_name = f"http://looks-public.test:{port}/"

    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"hostname": host, "host": "127.0.0.1", "port": port}
        return [found | {"family": socket.AF_INET, "proto": 0, "flags": 0}]

    monkeypatch.setattr(aiohttp.ThreadedResolver, "resolve", resolve)
    server = serve(
        {
            "/robots.txt": (200, {}, "User-agent: *\nDisallow: /hidden"),
            "/to-number": (302, {"Location": unnamed.url}, ""),
            "/to-name": (302, {"Location": by_name}, ""),
            "/to-hidden": (302, {"Location": "/hidden"}, ""),
            "/loop": (302, {"Location": "/loop"}, ""),
            "/huge": (200, HTML, "x" * 2000),
        }
    )
    expected = {
        unnamed.url: "private address",
        by_name: "private address",
        f"file://{tmp_path}/footwork.toml": "not a full http",
        f"{server.url}/to-number": "private address",
        f"{server.url}/to-name": "private address",
        f"{server.url}/to-hidden": "robots.txt",
        f"{server.url}/loop": "too many redirects",
        f"{server.url}/huge": "larger than",
        f"{server.url}/item?action=delete": "may change something",
    }
    more = f'[crawl]\nmax_page_mb = 0.001\nobey_robots = false\ninclude = ["{unnamed.url}"]'
    seen = browse(tmp_path, server, *expected, more=more)
    for text, reason in zip(seen, expected.values(), strict=True):
        assert text.startswith("Error: ")
        assert reason in text
    assert not unnamed.requests
    assert not {"/hidden", "/item"} & {request.path for request in server.requests}


def test_a_passing_failure_of_a_page_is_not_remembered(tmp_path, serve):
    server = serve({"/otters": [(503, {"Retry-After": "9999"}, ""), PAGE]})
    assert "cannot be read" in browse(tmp_path, server, f"{server.url}/otters")[0]
    assert "four minutes" in browse(tmp_path, server, f"{server.url}/otters")[0]
