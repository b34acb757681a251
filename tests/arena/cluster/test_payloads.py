import pickle

import pytest
from sqlmodel import func, select

from arena.cluster.payloads import receive, send
from arena.errors import Paused
from arena.files.tree import EXECUTABLE, File
from arena.store.database import Store
from arena.store.tables import BlobRow, PayloadRow


def test_a_file_is_stored_once_however_often_it_is_sent(store):
    value = [{"a": File(b"same"), "b": File(b"same", EXECUTABLE)}, {"c": File(b"other")}]
    assert receive(store, send(store, value)) == value
    assert receive(store, send(store, value[:1])) == value[:1]
    with store.session() as session:
        assert session.exec(select(func.count()).select_from(BlobRow)).one() == 2


def test_a_payload_that_was_changed_in_the_database_is_not_opened(store):
    id = send(store, "honest")
    with store.session() as session:
        session.get(PayloadRow, id).data = pickle.dumps(([], pickle.dumps("forged")))
    with pytest.raises(Paused, match="changed"):
        receive(store, id)


def test_the_store_arrives_as_the_receivers_own_which_waits_out_outages(store, url):
    theirs = Store(store.folder, url)
    assert receive(theirs, send(store, [store]))[0] is theirs
