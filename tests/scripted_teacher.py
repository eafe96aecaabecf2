"""A small site about pumps, and a script for `ScriptedEndpoint` that teaches it from prompts alone.

`PumpTeacher(crawlqa=change)` passes each right reply to that prompt through `change`.
"""

import asyncio
import re
from collections import Counter
from contextlib import asynccontextmanager

from small_sites import NO_RERANKER

import footwork
from footwork.core.turns import answer_turn, call_turn
from footwork.models.chat import open_teacher
from footwork.store.workspace import open_workspace

NAMES = [
    f"{a}{b}"
    for a in ("Kes", "Mar", "Tor", "Vel", "Zan", "Bri")
    for b in ["dak", "lin", "mon", "rup", "vex"]
]
FILLER = "Drain it before the first frost, keep the intake clear of leaves, and store it dry."
PRICES = "[teacher.prices]\npump = { input = 100, output = 100 }\n"

_OPENINGS = {
    "crawlqa": "Below are related pages",
    "seed": "Write one simple question",
    "choose": "Choose the thing.",
    "describe": "Write a noun phrase",
    "check": "Check a question that",
    "closed_book": "from what you already know",
    "judge": "Decide whether a candidate",
    "review": "fit for a smaller model",
    "solve": "researching it with tools",
}


def months(name):
    return f"{100 + NAMES.index(name)} months"


def code(name):
    return f"W{700 + NAMES.index(name)}"


def make_site(folder):
    folder.mkdir()
    for number, name in enumerate(NAMES):
        others = [NAMES[(number + step) % len(NAMES)] for step in (1, 2, 7)]
        (folder / f"{name}.html").write_text(
            f"<title>{name} pump</title><main><h1>{name} pump</h1>"
            f"<p>The {name} pump is made for well type {code(name)}.</p>"
            f"<p>The {name} pump has a warranty of {months(name)}.</p>"
            + "".join(
                f'<p>For backup {code(name)}{slot} use <a href="{other}.html">{other}</a>.</p>'
                for slot, other in zip("abc", others, strict=True)
            )
            + f'<p>{FILLER} See also <a href="care.html">care</a>.</p>'
            f"<h2>{name} parts</h2><table><tr><th>Part</th><th>Metal</th></tr>"
            f"<tr><td>Rotor</td><td>brass</td></tr><tr><td>Valve</td><td>brass</td></tr>"
            f"<tr><td>Shaft {number}</td><td>steel</td></tr></table></main>"
        )
    (folder / "care.html").write_text(f"<title>Care</title><p>{FILLER * 3}</p>")
    return folder


def make_workspace(folder, settings=""):
    """A workspace that holds the crawled site."""
    workspace = folder / "workspace"
    workspace.mkdir()
    configure(workspace, settings)
    footwork.crawl(make_site(folder / "site"), workspace)
    return workspace


def configure(workspace, settings):
    (workspace / "footwork.toml").write_text(NO_RERANKER + settings)


def with_teacher(workspace, endpoint, work):
    """The result of `await work(opened workspace, teacher)`."""

    @asynccontextmanager
    async def opening():
        with open_workspace(workspace, "write") as opened:
            settings = opened.settings.teacher
            async with open_teacher(
                settings, opened.database, model="pump", base_url=endpoint.url
            ) as teacher:
                yield opened, teacher

    async def run():
        async with opening() as opened:
            return await work(*opened)

    return asyncio.run(run())


def field(label, text):
    return re.search(rf"{label}: <data>(.*?)</data>", text, re.DOTALL)[1]


def subject(question):
    """The pump that a question is about."""
    if backup := re.search(r"W7(\d\d)([abc])", question):
        return NAMES[(int(backup[1]) + {"a": 1, "b": 2, "c": 7}[backup[2]]) % len(NAMES)]
    if well := re.search(r"W7(\d\d)", question):
        return NAMES[int(well[1])]
    return next(name for name in NAMES if name in question)


def right_answer(question):
    return "2" if "How many" in question else months(subject(question))


class PumpTeacher:
    def __init__(self, **changes):
        self.changes = changes
        self.asked = Counter()

    def __call__(self, request):
        prompt = next(name for name, words in _OPENINGS.items() if words in request.text)
        self.asked[prompt] += 1
        reply = getattr(self, prompt)(request)
        return self.changes[prompt](reply, request) if prompt in self.changes else reply

    def crawlqa(self, request):
        names = re.findall(r"<data>\n(\w+) pump\n", request.text)
        if "COUNT" in request.text:
            name = re.search(r"headed <data>(\w+)", request.text)[1]
            facts = [
                {
                    "page": names.index(name) + 1,
                    "quote": f"Part: {part}; Metal: brass",
                    "finding": part,
                }
                for part in ("Rotor", "Valve")
            ]
            question = f"How many {name} parts are brass?"
            return {"plan": "", "facts": facts, "answer": "2", "question": question}
        link = re.search(rf"For backup (W\d+[abc]) use {names[-1]}", request.text)
        if link is None:
            return {"plan": "No link.", "facts": [], "answer": "", "question": ""}
        answer = months(names[-1])
        facts = [
            {"page": len(names) - 1, "quote": link[0], "finding": names[-1]},
            {"page": len(names), "quote": f"has a warranty of {answer}", "finding": answer},
        ]
        question = f"How long is backup {link[1]} guaranteed?"
        return {"plan": "", "facts": facts, "answer": answer, "question": question}

    def seed(self, request):
        found = re.search(r"The (\w+) pump has a warranty of (\d+ months)", request.text)
        if found is None:
            return {"quote": "", "answer": "", "question": ""}
        question = f"What warranty comes with the {found[1]} pump?"
        return {"quote": found[0], "answer": found[2], "question": question}

    def choose(self, request):
        question = field("Question", request.text)
        if named := re.search(r"the (\w+) pump", question):
            return {"entity": named[1], "phrase": named[0], "query": "made for well type"}
        return {"entity": "", "phrase": "", "query": ""}

    def describe(self, request):
        well = code(field("The name to replace", request.text))
        quotes = [{"page": 1, "quote": f"made for well type {well}"}]
        return {"plan": "", "quotes": quotes, "description": f"the model for {well} wells"}

    def check(self, request):
        answer = right_answer(field("Question", request.text))
        return {"reasoning": "", "self_contained": True, "ambiguous": False, "answer": answer}

    def closed_book(self, _):
        return {"answer": ""}

    def judge(self, request):
        same = field("Reference", request.text) in field("Candidate", request.text)
        return {"reason": "Compared.", "addresses_grader": False, "same": same}

    def review(self, _):
        faults = ("invented_observation", "redundant", "off_goal", "unsound_reasoning")
        return {"analysis": "Sound.", **dict.fromkeys(faults, False)}

    def solve(self, request):
        question = request.messages[1]["content"]
        if len(request.messages) == 2:
            return call_turn(
                "I will search.", "search", query=[f"{subject(question)} warranty"]
            ).text
        if len(request.messages) == 4:
            address = re.search(r"1\. (\S+)", request.messages[-1]["content"])[1]
            return call_turn("That page fits.", "visit", url=address, goal="warranty").text
        return answer_turn("The page says so.", right_answer(question)).text
