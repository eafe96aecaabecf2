"""A site of any size, served on loopback: editions of a real manual, each with names of its own.

    python benchmarks/large_site.py FOLDER PAGES PORT

Rare words get a suffix in each edition, so its facts are new. Common words stay, so they are as
common as in the manual, which is the hard case for a keyword index.
"""

import re
import string
import sys
from collections import Counter
from pathlib import Path

from aiohttp import web

RARE = 0.01  # Of the manual's pages.
PIECE = re.compile(r"(<[^>]*>|&#?\w+;|[A-Za-z][A-Za-z_]{3,})")


def templates(folder):
    """Each page, cut after every rare word."""
    pieces = {file.name: PIECE.split(file.read_text()) for file in sorted(folder.glob("*.html"))}
    spread = Counter(word for page in pieces.values() for word in {p.lower() for p in page[1::2]})

    def is_rare(piece):
        return piece[0] not in "<&" and (
            "_" in piece or spread[piece.lower()] <= RARE * len(pieces)
        )

    return {
        name: "".join(p + "\0" * (n % 2 and is_rare(p)) for n, p in enumerate(page)).split("\0")
        for name, page in pieces.items()
    }


def suffix(edition):
    return "".join(string.ascii_lowercase[edition // 26**n % 26] for n in range(2)) + "x"


def serve(folder, pages, port):
    manual = templates(folder)
    editions = -(-pages // len(manual)) + 1

    async def home(_):
        links = "".join(f'<li><a href="{n}/index.html">Edition {n}</a>' for n in range(editions))
        return web.Response(
            text=f"<title>Manuals</title><ul>{links}</ul>", content_type="text/html"
        )

    async def page(request):
        edition, name = int(request.match_info["edition"]), request.match_info["name"]
        if name not in manual or edition >= editions:
            raise web.HTTPNotFound
        text = suffix(edition).join(manual[name])
        text = text.replace("</title>", f" ({suffix(edition)})</title>", 1)
        return web.Response(text=text, content_type="text/html")

    app = web.Application()
    app.add_routes([web.get("/", home), web.get(r"/{edition:\d+}/{name}", page)])
    web.run_app(app, host="127.0.0.1", port=port, access_log=None)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), *map(int, sys.argv[2:]))
