import gzip
import os
import socket

import pytest

from footwork.core.errors import SiteError

LOGIN_FORM = "<title>Sign in</title><form><input name=user><input type=password></form>"


def sitemap(kind, *urls):
    return f"<{kind}>{''.join(f'<x><loc>{url}</loc></x>' for url in urls)}</{kind}>"


def test_an_address_without_scheme_or_slash_gets_its_folder_as_scope(site, crawler):
    site.redirect("/docs", "/docs/")
    site.page("/docs/", "Manual", "a", "/blog")
    site.page("/docs/a", "Apples")
    summary = crawler(site.url.removeprefix("http://") + "/docs")
    assert summary.root == site.url + "/docs/"
    assert crawler.paths(site) == ["/docs/", "/docs/a"]
    assert crawler.pages.get(site.url + "/docs#top").markdown == "Manual"
    assert "/blog" not in site.paths


def test_settings_widen_and_narrow_the_scope(site, new_site, crawler):
    other = new_site()
    other.page("/wiki/x", "Elsewhere")
    site.page("/docs/", "Manual", "old/a", "/blog/b", other.url + "/wiki/x", other.url + "/y")
    site.page("/blog/b", "News")
    crawler(site.url + "/docs/", include=("/blog/", other.url + "/wiki/"), exclude=("*/old/",))
    assert crawler.paths(site) + crawler.paths(other) == ["/blog/b", "/docs/", "/wiki/x"]
    assert "/docs/old/a" not in site.paths
    assert "/y" not in other.paths


def test_patterns_and_addresses_may_be_written_as_a_browser_shows_them(site, crawler):
    site.page("/", "Home", "/Private Notes/a", "/内部/a", "/é/a", "/安装 指南")
    site.otherwise = "Text"
    crawler(site.url, exclude=("/Private Notes/", site.url + "/内部/", "/%c3%a9/"))
    assert not any(path.endswith("/a") for path in site.paths)
    assert crawler.pages.get(site.url + "/安装 指南").markdown == "Text"
    assert crawler.pages.get(site.url).markdown == "Home"


def test_every_hop_of_a_redirect_is_decided(site, new_site, crawler):
    other = new_site()
    site.page("/", "Home", "a", "b", "c", "loop")
    site.routes["/robots.txt"] = f"User-agent: footwork\nDisallow: /s\nSitemap: {other.url}/map"
    for path, target in {"/a": "/logout", "/b": "/secret", "/c": "/d", "/d": other.url}.items():
        site.redirect(path, target)
    site.redirect("/loop", "/loop")
    summary = crawler(site.url)
    assert not other.log
    assert {"/logout", "/secret"}.isdisjoint(site.paths)
    assert summary.skipped["redirected without end"].count == 1


def test_robots_txt_cannot_redirect_to_a_private_address_that_was_not_named(
    site, new_site, crawler
):
    other = new_site()
    site.page("/", "Home")
    for target in (other.url, f"http://localhost:{other.server_port}"):
        site.redirect("/robots.txt", target + "/robots.txt")
        crawler(site.url)
    assert not other.log


def test_sitemap_indexes_and_gzip(site, crawler):
    site.page("/", "Home")
    site.page("/a?x=1&y=2", "Orphan")
    site.routes["/sitemap.xml"] = sitemap("sitemapindex", "/sitemap.xml", site.url + "/m.xml.gz")
    site.routes["/m.xml.gz"] = gzip.compress(sitemap("urlset", "&#x2F;a?x=1&amp;y=2").encode())
    crawler(site.url)
    assert crawler.paths(site) == ["/", "/a?x=1&y=2"]


def test_noindex_and_nofollow_hold_unless_the_owner_says_otherwise(site, crawler):
    site.page(
        "/", "Home", "hub", "end", "header", "others", head='<a rel="nofollow" href="paid"></a>'
    )
    site.page("/hub", "Hub", "leaf", head='<meta name="robots" content="noindex">')
    site.page("/end", "End", "beyond", head='<meta name="robots" content="NOFOLLOW">')
    site.routes["/header"] = (200, {"X-Robots-Tag": "none"}, "Header")
    site.routes["/others"] = (200, {"X-Robots-Tag": "otherbot: noindex"}, "Others")
    for name in ("leaf", "beyond", "paid"):
        site.page(f"/{name}", name)
    crawler(site.url)
    assert crawler.paths(site) == ["/", "/end", "/leaf", "/others"]
    assert crawler(site.url, obey_robots=False).pages == 8


def test_duplicates_are_stored_once_and_a_wrong_canonical_loses_nothing(site, crawler):
    text = "Prune roses in February, just above an outward bud, with clean and sharp blades."
    site.page("/", "Home", "roses-copy", "print", "roses?utm_source=x", "tulips", "stub")
    site.page("/roses", text)
    site.page("/roses-copy", text)
    site.page("/print", text + " Printed", head='<link rel="canonical" href="/roses">')
    site.page(
        "/tulips", "Lift the bulbs once all leaves yellow", head="<link rel=canonical href=/>"
    )
    site.routes["/stub"] = '<meta http-equiv="refresh" content="0; url=roses">Moved'
    for _ in range(2):
        crawler(site.url)
        assert crawler.paths(site) == ["/", "/roses", "/tulips"]
    for path in ("/roses-copy", "/print", "/stub"):
        assert crawler.pages.get(site.url + path).url == site.url + "/roses"
    assert crawler.index.pages_with("outward bud") == [site.url + "/roses"]


def test_a_long_numbered_chain_with_real_content_is_no_trap(site, crawler):
    for n in range(200):
        site.page(f"/order/{n}", f"Order {n} came to {1000 + 7 * n}", str(n + 1))
    assert crawler(site.url + "/order/0").pages == 200


def test_listed_pages_that_differ_only_in_their_number_are_no_trap(site, crawler):
    site.page("/", "Home", *(f"plot/{n}" for n in range(120)))
    for n in range(120):
        site.page(f"/plot/{n}", f"Plot {n} is free", str(n + 1))
    assert crawler(site.url).pages == 121


@pytest.mark.parametrize(
    "links",
    [
        lambda path: ["a/", "b/"],
        lambda path: [f"{path}{'&' if '?' in path else '?'}{key}=1" for key in "xy"],
        lambda path: [f"?month={int(path.partition('=')[2] or 0) + 1}"],
    ],
    ids=["growing path", "growing query", "counter"],
)
def test_traps_end(site, crawler, links):
    site.otherwise = lambda request: (
        "Same" + "".join(f'<a href="{link}"></a>' for link in links(request.path))
    )
    summary = crawler(site.url)
    assert summary.pages == 1
    assert len(site.log) < 100


def test_views_that_never_give_a_page_are_given_up(site, crawler):
    site.page("/", "Home", *(f"/w?title={n}&oldid=1" for n in range(100)), "/w?title=A&action=edit")
    site.otherwise = "<meta name=robots content=noindex,nofollow>Old revision"
    crawler(site.url, connections=1)
    assert len(site.log) < 40


def test_max_pages_is_exact_and_reported(site, crawler):
    site.fill(30)
    summary = crawler(site.url, max_pages=7)
    assert (summary.pages, len(crawler.pages), summary.cut_short) == (7, 7, True)
    assert "--max-pages" in summary.describe()
    assert not crawler(site.url, max_pages=31).cut_short


def test_bad_pages_are_skipped_with_their_reasons(site, crawler):
    bad = {
        "/big": "word " * 50_000,
        "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 30_000_000)),
        "/blob": (200, {"Content-Type": "image/png"}, b"\x89PNG"),
        "/liar": (200, {"Content-Type": "text/html; charset=utf-8"}, b"\x7fELF\0\0\0" * 9),
        "/deep": "<div>" * 30_000,
        "/torn.pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF-1.4 torn"),
        "/short": (200, {"Content-Length": 999}, "Cut off"),
        "/app": "<div id=root>Loading...</div><script src=app.js></script>",
    }
    site.routes |= bad
    site.page("/", "Home", *bad, "photo.jpg", "http://[broken", "//:0")
    summary = crawler(site.url, max_page_mb=0.2)
    assert crawler.paths(site) == ["/"]
    assert summary.empty.examples == (site.url + "/app",)
    assert {reason: tally.count for reason, tally in summary.skipped.items()} == {
        "larger than 0.2 MB (crawl.max_page_mb)": 2,
        "not a text format": 2,
        "binary": 1,
        "nested more than 200 elements deep": 1,
        "a damaged or locked PDF": 1,
        "broken answer": 1,
    }


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ({"/": (401, {}, "")}, "behind a login.*crawl.logins"),
        ({"/": (302, {"Location": "/door"}, ""), "/door": LOGIN_FORM}, "behind a login"),
        ({"/": (302, {"Location": "/users/sign_in"}, "")}, "behind a login"),
        ({"/": (302, {"Location": "http://other.invalid/?t=1"}, "")}, "another site"),
        ({"/": (302, {"Location": "/"}, "")}, "redirects more than"),
        ({"/": "Hi", "/robots.txt": "User-agent: *\nDisallow: /"}, "forbidden by robots.txt"),
        ({"/": "Hi", "/robots.txt": (500, {}, "")}, "HTTP 500 for robots.txt"),
        ({"/": "Hi", "/robots.txt": "User-agent: *\nCrawl-delay: 9999"}, "too slow"),
        ({"/": (429, {"Retry-After": 3600}, "")}, "60 minutes"),
        ({"/": (200, {"Content-Type": "application/zip"}, "PK")}, "not a text format"),
        ({"/": "x" * 10_000_001}, "larger than 10 MB"),
        ({"/": "<meta name=robots content=noindex>Hi"}, "marked noindex"),
        ({}, "HTTP 404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hopeless_start_gets_one_line(site, crawler, routes, message):
    site.routes |= routes
    with pytest.raises(SiteError, match=message) as raised:
        crawler(site.url)
    assert "\n" not in str(raised.value)
    assert len(crawler.pages) == 0


def test_an_unreachable_host_is_named_without_its_password(crawler):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SiteError, match="cannot be reached") as raised:
            crawler(f"http://ann:hunter2@127.0.0.1:{unused.getsockname()[1]}/", timeout=1)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("source", ["", "./no/folder", "ftp://a/", "http://", "http://a:b/", "a\0"])
def test_nonsense_sources_are_refused(crawler, source):
    with pytest.raises(SiteError, match="check its spelling"):
        crawler(source)


def test_a_folder_is_read_and_nothing_outside_it(tmp_path, crawler):
    folder = tmp_path / "my site"
    (folder / "sub").mkdir(parents=True)
    (tmp_path / "secret.html").write_text("Classified")
    (folder / "index.html").write_text('<a href="/sub/">Sub</a> <a href="../secret.html">Up</a>')
    (folder / "sub/index.html").write_text('<a href="é (1).md">Notes</a>', "utf-8")
    (folder / "sub/é (1).md").write_text("# Notes\n\nMulch in May.")
    (folder / ".hidden.txt").write_text("Classified")
    (folder / "link.html").symlink_to(tmp_path / "secret.html")
    (folder / "up").symlink_to(tmp_path)
    assert crawler(folder).pages == 3
    assert not crawler.index.search("classified", limit=1)
    sub = crawler.pages.get(folder.as_uri() + "/sub/")
    assert crawler.pages.get(sub.markdown.removeprefix("[Notes](")[:-1]).title == "Notes"

    (folder / "sub/é (1).md").unlink()
    summary = crawler(folder)
    assert (summary.unchanged.count, summary.removed.count) == (2, 1)


def test_a_folders_excluded_parts_and_workspaces_are_not_read(tmp_path, crawler):
    folder = tmp_path / "old/my site"
    for name in ("a.md", "Private Notes/b.md", "drafts/c.md", "old/d.md", "work/exports/e.md"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / "work/footwork.db").touch()
    crawler(folder, exclude=("/Private Notes/", folder.as_uri() + "/drafts/", "*/old/"))
    assert [page.markdown for page in crawler.pages] == ["a.md"]


def test_files_whose_names_are_not_utf8_are_all_read(tmp_path, crawler):
    for name in ("café", "cafè"):  # As a zip file from Windows leaves them.
        try:
            (tmp_path / os.fsdecode(f"{name}.md".encode("cp1252"))).write_text(name, "utf-8")
        except OSError:
            pytest.skip("This file system has no such names.")
    assert crawler(tmp_path).pages == 2
