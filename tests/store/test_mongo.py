"""MongoDB as it is run in earnest: replica sets, and users with few rights."""

from contextlib import ExitStack

import pytest
from dns.resolver import LifetimeTimeout
from pymongo import MongoClient

from tests.harness import Mongod, Workspace, wait_until
from yelpscrape.errors import StoreError
from yelpscrape.store.store import open_store


def direct(mongod):
    return MongoClient(
        "127.0.0.1", mongod.port, directConnection=True, serverSelectionTimeoutMS=2_000
    )


def test_a_replica_set_with_a_lagging_secondary_or_a_member_down(has_mongod, tmp_path, yelp):
    server = yelp(60)
    options = ("--replSet", "rs", "--setParameter", "enableTestCommands=1")
    with ExitStack() as exits:
        members = [exits.enter_context(Mongod(tmp_path / name, *options)) for name in "abc"]
        clients = [exits.enter_context(direct(member)) for member in members]
        hosts = [f"127.0.0.1:{member.port}" for member in members]
        config = [{"_id": n, "host": host, "priority": int(not n)} for n, host in enumerate(hosts)]
        settings = {"electionTimeoutMillis": 2_000, "heartbeatIntervalMillis": 200}
        clients[0].admin.command(
            "replSetInitiate", {"_id": "rs", "members": config, "settings": settings}
        )
        wait_until(lambda: clients[0].admin.command("hello")["isWritablePrimary"], 60)
        wait_until(lambda: all(c.admin.command("hello")["secondary"] for c in clients[1:]), 60)

        def crawl(database, query):
            user = Workspace(
                tmp_path / database, f"mongodb://{','.join(hosts)}/{database}?{query}", forked=True
            )
            return user.crawl(server, source="api")

        members[2].kill()
        result = crawl("fresh", "replicaSet=rs")
        assert result.outcome == (0, "complete"), result.log

        clients[1].admin.command("configureFailPoint", "rsSyncApplyStop", mode="alwaysOn")
        result = crawl("lagging", "replicaSet=rs&w=1&readPreference=secondaryPreferred")
        assert result.outcome == (0, "complete"), result.log


def test_a_user_who_may_not_create_indexes(has_mongod, tmp_path, yelp):
    with Mongod(tmp_path / "db", "--auth") as mongod:
        with direct(mongod) as client:
            client.admin.command("createUser", "root", pwd="root-secret", roles=["root"])
        address = f"127.0.0.1:{mongod.port}/yelp"
        owner = Workspace(tmp_path / "a", f"mongodb://root:root-secret@{address}?authSource=admin")
        owner.store.prepare()
        owner.close()
        rights = {
            "resource": {"db": "yelp", "collection": ""},
            "actions": ["find", "insert", "update", "remove"],
        }
        with owner.database() as database:
            database.command("createRole", "writer", privileges=[rights], roles=[])
            database.command("createUser", "crawler", pwd="own-secret", roles=["writer"])
        user = Workspace(tmp_path / "b", f"mongodb://crawler:own-secret@{address}", forked=True)
        assert user.crawl(yelp(5), source="api").outcome == (0, "complete")


def test_an_srv_look_up_that_times_out_is_not_a_bad_uri(monkeypatch, tmp_path):
    def time_out(*_, **__):
        raise LifetimeTimeout(timeout=3.0, errors=[])

    monkeypatch.setattr("dns.resolver.resolve", time_out)
    with pytest.raises(StoreError, match="can't reach MongoDB: the DNS look-up"):
        open_store("mongodb+srv://me:secret@cluster.db.invalid/yelp", None, tmp_path)
