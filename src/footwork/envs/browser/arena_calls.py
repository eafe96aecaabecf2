"""The functions that WebArena's task files call. A call is parsed, and never evaluated."""

import ast
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from footwork.core.errors import OutageError, SettingsError

CALL = "func:"
CURRENT_PAGE = "last"
ADMIN_VARIABLES = {"username": "WEBARENA_ADMIN_USER", "password": "WEBARENA_ADMIN_PASSWORD"}
_SCRIPTS = ("document.", "[...document.")
_PAGE, _LAST_URL = "__page__", "__last_url__"
_SECONDS = 60
_POST = re.compile(r"\w+://[^/]+/f/[^/?#]*/[^/?#]*")
_MEMBER_ROLE = """name => {
    const accounts = "td[data-label='Account'] span.gl-avatar-labeled-sublabel";
    const row = [...document.querySelectorAll(accounts)].findIndex(e => e.outerText === "@" + name);
    return document.querySelectorAll("td.col-max-role span")[row].outerText;
}"""


@dataclass(frozen=True)
class Calls:
    """`shop` is the address of the shopping site, and `run` gives the text of a page's script."""

    shop: str
    run: Callable[[str, str], Awaitable[str]]

    async def result_of(self, call: str, last_url: str) -> str:
        name, arguments = _parse(call)
        function = _FUNCTIONS[name][0]
        return await function(self, *(each.replace(_LAST_URL, last_url) for each in arguments))

    async def post_url(self, url: str) -> str:
        post = _POST.match(url)
        return f"{post[0]}/" if post else url

    async def member_role(self, name: str) -> str:
        return await self.run(_MEMBER_ROLE, name)

    async def latest_order_url(self) -> str:
        newest = {"field": "created_at", "direction": "DESC"}
        query = {f"searchCriteria[sortOrders][0][{key}]": value for key, value in newest.items()}
        orders = await self._get("orders", query | {"searchCriteria[pageSize]": "1"})
        return f"{self.shop}/sales/order/view/order_id/{int(orders['items'][0]['increment_id'])}/"

    async def review_author(self, sku: str) -> str:
        return "".join(review["nickname"] for review in await self._latest_review(sku))

    async def review_rating(self, sku: str) -> str:
        reviews = await self._latest_review(sku)
        return "".join(str(rating["percent"]) for each in reviews for rating in each["ratings"][:1])

    async def _latest_review(self, sku: str) -> Any:
        return (await self._get(f"products/{quote(sku, safe='')}/reviews", {}))[-1:]

    async def _get(self, path: str, query: dict[str, str]) -> Any:
        import aiohttp

        login = {field: os.environ[variable] for field, variable in ADMIN_VARIABLES.items()}
        address = f"{self.shop}/rest/default/V1/integration/admin/token"
        timeout = aiohttp.ClientTimeout(_SECONDS)
        try:
            async with aiohttp.ClientSession(timeout=timeout) as client:
                reply = await client.post(address, json=login, allow_redirects=False)
                if reply.status == 401:  # Trying again would lock the account.
                    names = " and ".join(ADMIN_VARIABLES.values())
                    raise SettingsError(f"{self.shop} refused its admin's login; correct {names}.")
                reply.raise_for_status()
                reply = await client.get(
                    f"{self.shop}/rest/V1/{path}",
                    params=query,
                    headers={"Authorization": f"Bearer {await reply.json()}"},
                    allow_redirects=False,
                    raise_for_status=True,
                )
                return await reply.json()
        except aiohttp.ClientError, TimeoutError:
            raise OutageError("The shop's API did not answer.") from None


# Each with the number of its arguments that are text.
_FUNCTIONS: dict[str, tuple[Callable[..., Awaitable[str]], int]] = {
    "reddit_get_post_url": (Calls.post_url, 1),
    "gitlab_get_project_memeber_role": (Calls.member_role, 1),
    "shopping_get_latest_order_url": (Calls.latest_order_url, 0),
    "shopping_get_sku_latest_review_author": (Calls.review_author, 1),
    "shopping_get_sku_latest_review_rating": (Calls.review_rating, 1),
}


def asks_the_shop(*texts: str) -> bool:
    return any(text.startswith(CALL) and _parse(text)[0].startswith("shopping") for text in texts)


def check_page_address(url: str) -> str:
    if url.startswith(CALL):
        _parse(url)
    elif url != CURRENT_PAGE and not url.startswith(("http://", "https://", "__")):
        raise ValueError(f"give an address, {CURRENT_PAGE!r} or a function")
    return url


def check_locator(locator: str) -> str:
    if locator.startswith(CALL):
        _parse(locator)
    elif locator.strip() and not locator.startswith(_SCRIPTS):
        raise ValueError("give nothing, a script that starts with `document.`, or a function")
    return locator


def _parse(call: str) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(call.removeprefix(CALL).strip(), mode="eval").body
    except SyntaxError, RecursionError, MemoryError:
        raise ValueError("this is not a call of a function") from None
    match tree:
        case ast.Call(ast.Name(name), given, []) if name in _FUNCTIONS:
            given = [each for each in given if getattr(each, "id", None) != _PAGE]
            texts = [each.value for each in given if isinstance(each, ast.Constant)]
            arguments = [text for text in texts if isinstance(text, str)]
            if len(given) == len(arguments) == _FUNCTIONS[name][1]:
                return name, arguments
            raise ValueError(f"{name} takes {_FUNCTIONS[name][1]} quoted arguments")
    raise ValueError(f"the only functions are {', '.join(_FUNCTIONS)}")
