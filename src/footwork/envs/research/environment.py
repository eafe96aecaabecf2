"""An episode of research on a site."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from footwork.core.records import Observation, Outcome, Task, Tool, ToolCall
from footwork.envs.research.layout import show_hits, show_reading
from footwork.envs.research.own_parts import call_own_tool
from footwork.envs.research.site import Site
from footwork.envs.research.spans import support
from footwork.envs.research.tools import SearchArguments, VisitArguments
from footwork.web.live import NoPageError

_BETWEEN_RESULTS = "\n=======\n"


class ResearchEnvironment:
    """Runs `search` and `visit`, and remembers what each page showed."""

    def __init__(self, site: Site) -> None:
        self.tools: Sequence[Tool] = site.tools
        self._site = site
        self._withheld: frozenset[str] = frozenset()
        self._question = ""
        self._listed: dict[str, str] = {}
        self._visited: dict[str, str] = {}

    async def reset(self, task: Task) -> Observation:
        self._question, self._withheld = task.instruction, frozenset(task.withheld)
        self._listed, self._visited = {}, {}
        return Observation()

    async def execute(self, call: ToolCall) -> Observation:
        try:
            if call.name == "search":
                results = await self._search(SearchArguments.model_validate(call.arguments))
            elif call.name == "visit":
                results = await self._visit(VisitArguments.model_validate(call.arguments))
            elif call.name in self._site.settings.extra:
                results = [await call_own_tool(call)]
            else:
                names = " or ".join(tool.name for tool in self.tools)
                results = [f"Error: no such tool. Use {names}."]
        except ValidationError as error:
            problem = error.errors()[0]
            results = [f"Error in the argument {problem['loc'][0]}: {problem['msg']}."]
        return Observation(text=_BETWEEN_RESULTS.join(results))

    async def outcome(self, answer: str | None) -> Outcome:
        """The sources are the pages that showed the answer, with a quote from the first."""
        if answer is None:
            return Outcome()
        for seen in (self._visited, self._listed):
            quotes = {url: support(answer, text, self._question) for url, text in seen.items()}
            if urls := [url for url, quote in quotes.items() if quote]:
                return Outcome(answer=answer, sources=tuple(urls), quote=quotes[urls[0]])
        return Outcome(answer=answer)

    async def close(self) -> None:
        """The site outlives its episodes."""

    async def _search(self, arguments: SearchArguments) -> list[str]:
        settings, results = self._site.settings, []
        for query in arguments.query[: settings.max_queries]:
            hits = await self._site.find(query, year=arguments.year, without=self._withheld)
            for hit in hits:
                self._listed[hit.url] = f"{self._listed.get(hit.url, hit.title)}\n{hit.snippet}"
            results.append(show_hits(hits, self._site.addresses))
        return results

    async def _visit(self, arguments: VisitArguments) -> list[str]:
        site, results = self._site, []
        for address in arguments.url[: site.settings.max_queries]:
            try:
                page = await site.page(address, without=self._withheld)
            except NoPageError as error:
                results.append(f"Error: {error}")
                continue
            reading = await site.read(page, arguments.goal)
            earlier = self._visited.get(page.url, page.title)
            self._visited[page.url] = "\n".join([earlier, *reading.evidence])
            links = [to for to in reading.links if site.reaches(to.url, without=self._withheld)]
            results.append(show_reading(replace(reading, links=links), site.addresses))
        return results
