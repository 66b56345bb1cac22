import pytest
from hypothesis import settings

from tests.support.client import CLAUDE, Client
from tests.support.loopback import serve
from tests.support.sandbox import Sandbox
from tests.support.vendors import Vendors

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture
def claude(box):
    """The real client, also put on the sandbox's PATH."""
    (box.bin / "claude").symlink_to(CLAUDE)
    return Client(box)


@pytest.fixture
def vendors(box):
    vendors = Vendors(box)
    with serve(vendors.answer) as vendors.url:
        vendors.configure()
        vendors.save_keys()
        yield vendors
