import pytest
from loopback_site import running_site

from footwork import Browser


@pytest.fixture(scope="session")
async def reader():
    async with Browser() as browser:
        yield browser


@pytest.fixture(scope="session")
async def writer():
    async with Browser(allow_writes=True) as browser:
        yield browser


site = pytest.fixture(running_site, name="site")
other_site = pytest.fixture(running_site, name="other_site")
