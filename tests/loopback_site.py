"""A site whose pages a test writes."""

from aiohttp import web


class Site:
    """A loopback site. A route is HTML or a handler; `requests` holds "METHOD /path?query"."""

    def __init__(self):
        self.routes = {}
        self.requests = []
        self.url = ""

    def page(self, html, path="/"):
        self.routes[path] = f"<!doctype html><meta charset=utf-8><title>Garden</title>{html}"
        return self.url + path

    async def handle(self, request):
        self.requests.append(f"{request.method} {request.path_qs}")
        route = self.routes.get(request.path)
        if callable(route):
            return await route(request)
        kind = "text/javascript" if request.path.endswith(".js") else "text/html"
        return web.Response(
            text=route or "Not found", status=200 if route else 404, content_type=kind
        )


async def running_site():
    site = Site()
    runner = web.ServerRunner(
        web.Server(site.handle, handler_cancellation=True), shutdown_timeout=0.1
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield site
    await runner.cleanup()
