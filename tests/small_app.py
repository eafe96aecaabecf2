"""A small plant nursery on loopback, with lists, facts, forms and a reset command."""

import copy
import os
import shlex
import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

NAMES = ("Quince", "Medlar", "Damson", "Walnut", "Rowan", "Hazel")
PLANTS = {
    number: {"name": name, "bed": f"Terrace {number + 10}", "height": f"{number * 7 + 100} cm"}
    for number, name in enumerate(NAMES, 1)
}
MENU = """<nav><a href=/>Home</a> <a href=/plants>Plants</a> <a href=/plants/new>Add plant</a>
<a href=/hours>Opening hours</a></nav>"""
COPIES = f"[isolation]\nstart = '''{shlex.join([sys.executable, '-S', __file__])} '''\n"
_RESET = (
    "import socket; s = socket.create_connection(('127.0.0.1', {})); s.send({!r}); "
    "s.makefile().read()"
)


class SmallApp:
    """`writes` holds the path of every POST, and `resets` counts the resets."""

    def __init__(self, port=0):
        self.plants, self.writes, self.resets = copy.deepcopy(PLANTS), [], 0
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.app = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def isolation(self):
        """The settings that put it back."""
        code = _RESET.format(self._server.server_port, b"PUT / HTTP/1.0\n\n")
        command = shlex.join([sys.executable, "-S", "-c", code])
        return f"[isolation]\nreset = '''{command} '''\nwatch = ['/plants']\n"

    def reset(self):
        self.plants = copy.deepcopy(PLANTS)
        self.resets += 1

    def page(self, path, query):
        """A title and a body, or None."""
        match path.strip("/").split("/"):
            case [""]:
                return "Nursery", "<p>Trees for small gardens.</p>"
            case ["hours"]:
                return "Opening hours", "<dl><dt>Weekdays</dt><dd>From dawn to dusk</dd></dl>"
            case ["plants"]:
                return "Plants", self._list(query)
            case ["plants", "new"]:
                return "Add plant", _form("/plants/new", {"name": "", "bed": ""})
            case ["plants", number] if plant := self._plant(number):
                return plant["name"], _details(number, plant)
            case ["plants", number, "edit"] if plant := self._plant(number):
                return f"Edit {plant['name']}", _form(f"/plants/{number}/edit", plant)
        return None

    def write(self, path, fields):
        """Where the browser is sent next."""
        self.writes.append(path)
        _, number, *action = path.strip("/").split("/")
        if number == "new":
            number = max(self.plants) + 1
            self.plants[number] = {"bed": "", "height": "Not measured"}
        self.plants[int(number)] |= {"watered": True} if action == ["water"] else fields
        return f"/plants/{number}"

    def _plant(self, number):
        return self.plants.get(int(number)) if number.isdigit() else None

    def _list(self, query):
        words = query.get("q", "")
        found = [(n, p) for n, p in self.plants.items() if words.lower() in p["name"].lower()]
        if query.get("sort") == "Name":
            found.sort(key=lambda row: row[1]["name"])
        rows = "".join(
            f"<tr><td><a href=/plants/{n}>{escape(p['name'])}</a><td>{escape(p['bed'])}"
            for n, p in found
        )
        return f"""<form class=search>
<input name=q aria-label=Search value="{escape(words)}"></form>
<form class=sorting><select name=sort aria-label="Sort by"><option>Age<option>Name</select>
<button>Apply</button></form><table class=plants><tr><th>Plant<th>Bed{rows}</table>"""


def _details(number, plant):
    soil = "Freshly watered" if plant.get("watered") else "Rather dry"
    return f"""<table class=facts><tr><th>Bed<td>{escape(plant["bed"])}
<tr><th>Height<td>{plant["height"]}</table><p class=soil>{soil}</p>
<p class=tools><a href=/plants/{number}/edit>Edit</a></p>
<form method=post action=/plants/{number}/water><button>Water</button></form>"""


def _form(action, plant):
    return f"""<form method=post action={action} class=editing>
<p><label>Name <input name=name required value="{escape(plant["name"])}"></label>
<p><label>Bed <input name=bed value="{escape(plant["bed"])}"></label>
<p><button>Save</button></form>"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        found = self.server.app.page(address.path, dict(parse_qsl(address.query)))
        title, body = found or ("Not found", "")
        title = escape(title)
        html = f"<!doctype html><title>{title}</title>{MENU}<main><h1>{title}</h1>{body}</main>"
        self._send(200 if found else 404, html)

    def do_POST(self):
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self._send(303, "", Location=self.server.app.write(self.path, fields))

    def do_PUT(self):
        self.server.app.reset()
        self._send(200, "")

    def _send(self, status, html, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(html.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with SmallApp(int(os.environ["PORT"])):
        threading.Event().wait()
