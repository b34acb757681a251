import pytest

from tests.support.cluster import Dask


@pytest.fixture
def url(postgres):
    return postgres.url


@pytest.fixture
def dask(tmp_path_factory, url):
    pytest.importorskip("distributed")
    dask = Dask(tmp_path_factory.mktemp("cluster"))
    yield dask
    dask.close()
