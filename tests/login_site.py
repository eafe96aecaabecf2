"""A small members' site, for tests of logins."""

import secrets
from contextlib import asynccontextmanager, contextmanager
from html import escape

from aiohttp import web
from anyio.from_thread import start_blocking_portal
from loopback_site import running_site

from footwork.core.settings import Settings

USER, PASSWORD = "ann", "planted<&>pass word"
FORM = """<form method=post action=/session><label>User name <input name=user></label>
<input type=password id=secret name=pw><button>Enter</button></form>"""
SETTINGS = """[login]
url = "/login"
fields = { "user name" = "CLUB_USER", secret = "CLUB_PASSWORD" }
"""
LOGIN = {"url": "/login", "fields": {"user name": "CLUB_USER", "secret": "CLUB_PASSWORD"}}


def settings(**more):
    return Settings.model_validate({"login": LOGIN} | more)


def html(text, status=200):
    return web.Response(text=f"<title>Club</title>{text}", content_type="text/html", status=status)


def redirect(target):
    return web.Response(status=303, headers={"Location": target})


class Club:
    """`strangers` are sent to the form, given a 401, shown a link to it, or told nothing."""

    def __init__(self, site, strangers="redirect"):
        self.site, self.url, self.strangers = site, site.url, strangers
        self.sessions, self.tries = set(), 0
        site.page(FORM, "/login")
        site.routes["/session"] = self.log_in
        self.private("/", "<p>News</p><a href=/plots>Plots</a> <a href=/echo>Echo</a>")
        self.private("/plots", "<p>Plot seven</p>")
        self.private("/password", "<form><input type=password aria-label=New></form>")
        site.routes["/echo"] = self.echo

    def admit(self):
        self.sessions.add(token := secrets.token_hex(16))
        return token

    async def log_in(self, request):
        self.tries += 1
        sent = await request.post()
        if (sent.get("user"), sent.get("pw")) != (USER, PASSWORD):
            return html(f"<p>Wrong password: {escape(sent.get('pw', ''))}</p>{FORM}")
        response = redirect("/")
        response.set_cookie("sid", self.admit(), httponly=True)
        return response

    async def echo(self, request):
        later = secrets.token_hex(16)
        self.sessions.add(later)
        response = html(f"<p>Yours: {escape(PASSWORD)} {request.cookies.get('sid')} {later}.</p>")
        response.set_cookie("later", later)
        return response

    def private(self, path, text):
        async def page(request):
            if request.cookies.get("sid") in self.sessions:
                return html(f"<header>Hello Ann</header>{text}")
            if self.strangers == "redirect":
                return redirect("/login")
            link = "<a href=/login>Sign in</a>" * (self.strangers == "link")
            return html(link + text, 401 if self.strangers == "401" else 200)

        self.site.routes[path] = page


@contextmanager
def club_in_a_thread():
    running = asynccontextmanager(running_site)()
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(running) as site:
        yield Club(site)
