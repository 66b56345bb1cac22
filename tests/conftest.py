import os

import pytest
from hypothesis import settings

from tests.support.client import CLAUDE, OLDER_CLIENTS, Client
from tests.support.loopback import serve
from tests.support.sandbox import Sandbox
from tests.support.vendors import Vendors

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes many seconds, so it starts first and `make check` skips it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use the real client, and order the longest first, so that the workers finish together."""
    for item in items:
        if {"claude", "claude_of"}.intersection(item.fixturenames):
            item.add_marker("client")
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in ("slow", "client")])


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture
def claude(box):
    """The real client, also put on the sandbox's PATH."""
    (box.bin / "claude").symlink_to(CLAUDE)
    return Client(box)


@pytest.fixture
def claude_of(box):
    """Gives an older release, which `make test` downloads, and puts it on the sandbox's PATH."""

    def release(version, mode="auto"):
        executable = OLDER_CLIENTS[version]
        if not executable.exists() and not os.environ.get("CI"):
            pytest.skip("`make test` downloads the older clients")
        (box.bin / "claude").symlink_to(executable)
        return Client(box, executable, mode)

    return release


@pytest.fixture(params=["2.1.257", "2.1.97"])
def older_claude(claude_of, request):
    """A release from before mods."""
    return claude_of(request.param, mode="default")


@pytest.fixture
def vendors(box):
    vendors = Vendors(box)
    with serve(vendors.answer) as vendors.url:
        vendors.configure()
        vendors.save_keys()
        yield vendors
