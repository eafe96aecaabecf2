"""Names for code that works the same on this machine and on a cluster. They import no Ray."""

from typing import TYPE_CHECKING

from footwork.web.browser.pool import Browser
from footwork.web.browser.session import Session

if TYPE_CHECKING:
    from footwork.web.browser.remote import RemoteBrowser, RemoteSession

type AnyBrowser = Browser | RemoteBrowser
type AnySession = Session | RemoteSession
