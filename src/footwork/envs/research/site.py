"""What all research episodes on one workspace share."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from footwork.core.errors import SettingsError
from footwork.core.protocols import Search
from footwork.core.records import Hit, Page, digest
from footwork.core.settings.research import ToolSettings
from footwork.envs.research.addresses import Addresses
from footwork.envs.research.open_web import OpenWeb, open_web
from footwork.envs.research.own_parts import OwnSearch, code_of, tools_for
from footwork.envs.research.ranking import load_scorer
from footwork.envs.research.reader import Reading, read
from footwork.envs.research.search import SiteSearch
from footwork.envs.research.summariser import Summariser
from footwork.models.chat.protocol import ChatModel
from footwork.store.workspace import Workspace
from footwork.web.index import Index
from footwork.web.live import NoPageError

if TYPE_CHECKING:
    from footwork.envs.research.remote import RemoteTools

_NO_READER = (
    'tools.reader = "model" needs a model; name a teacher, or set tools.reader = "extractive".'
)


class Site:
    """Pages, with a search and a reader over them.

    `Site(workspace, settings)` is the crawled pages and makes no request. `open_site` adds what
    the settings ask for beyond that.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: ToolSettings,
        reader: ChatModel | None = None,
        web: OpenWeb | None = None,
        remote: RemoteTools | None = None,
    ) -> None:
        if web is None:
            workspace.require_pages()
        self.settings = settings
        self.pages = workspace.pages
        self.addresses = Addresses([] if web else self.pages.urls())
        self.scorer = None if remote else load_scorer(settings.reranker)
        self.index = Index(workspace.database)
        self.search = SiteSearch(self.index, self.scorer, settings)
        self.tools = tools_for(settings)
        self.own_search = OwnSearch(settings.search) if settings.search else None
        self.at_once = remote.at_once if remote else 1  # Calls that it can work on.
        self._web, self._remote = web, remote
        self._summariser = Summariser(reader, workspace.prompts, settings) if reader else None

    def fingerprint(self) -> str:
        """A digest of all that decides what the tools show, to name a run by."""
        source = self._web.identity if self._web else self.pages.fingerprint()
        reader = self._summariser and self._summariser.identity
        return digest(source, self.settings, reader, *code_of(self.settings))

    async def find(
        self, query: str, *, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        """What `search` lists for one query."""
        search: Search = self.own_search or self._web or self._remote or self.search
        return await search.search(query, limit=self.settings.results, year=year, without=without)

    async def page(self, address: str, *, without: Collection[str] = ()) -> Page:
        """The page that `visit` reads. A `NoPageError` tells the agent why there is none."""
        page = await self._web.page(address) if self._web else self._stored(address)
        if page is None or page.url in without:
            raise NoPageError("no such page. Use an address that you were shown.")
        return page

    def reaches(self, url: str, *, without: Collection[str] = ()) -> bool:
        """Whether a link is worth showing, as far as can be told with no request."""
        if self._web:
            return url not in without and self._web.permits(url)
        return (page := self._stored(url)) is not None and page.url not in without

    async def read(self, page: Page, goal: str) -> Reading:
        """What `visit` shows of a page."""
        if self.settings.reader == "model":
            if self._summariser is None:
                raise SettingsError(_NO_READER)
            if reading := await self._summariser.read(page, goal):
                return reading
        if self._remote:
            return await self._remote.read(page, goal)
        return read(page, goal, self.scorer, self.settings.visit_tokens)

    def _stored(self, address: str) -> Page | None:
        return next(filter(None, map(self.pages.get, self.addresses.candidates(address))), None)


@asynccontextmanager
async def open_site(
    workspace: Workspace, settings: ToolSettings, reader: ChatModel | None = None
) -> AsyncIterator[Site]:
    """A site for the running event loop. `reader` is used only if `needs_reader` says so.

    `settings` may come from a stranger's model folder, so only the workspace's own settings
    decide whether any host is contacted.
    """
    if not needs_reader(workspace, settings):
        reader = None
    elif reader is None:
        raise SettingsError(_NO_READER)
    async with AsyncExitStack() as stack:
        web = remote = None
        if workspace.settings.open_web.search is not None:
            web = await stack.enter_async_context(open_web(workspace, settings))
        if cluster := workspace.cluster:
            from footwork.envs.research.remote import open_remote_tools

            opening = open_remote_tools(cluster, workspace.folder, settings)
            remote = await stack.enter_async_context(opening)
        yield Site(workspace, settings, reader, web, remote)


def needs_reader(workspace: Workspace, settings: ToolSettings) -> bool:
    """Whether a teacher must be opened for `visit`. The workspace has to agree to that."""
    if settings.reader == "model" and workspace.settings.tools.reader != "model":
        raise SettingsError(
            "This model was trained with a summarising `visit`, which sends pages to a teacher; "
            'to allow that, set tools.reader = "model" and teacher.model in footwork.toml.'
        )
    return settings.reader == "model"
