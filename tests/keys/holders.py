"""Two sources of people, in which crm names the entities."""

import shutil

from federate import Federation
from tests.steward.people import BY_PHONE, entities, people
from tests.support import exported

ROWS = {"ann": "Anna Berg,111", "bob": "Boris Kay,222", "cat": "Cathy Dunn,333", "zed": "Zed Young,999"}
HR = "id,name,phone\n7,Anna Berg,111\n8,Boris Kay,222\n9,C. Dunn,\n"


def crm(**keys):
    return "id,name,phone\n" + "".join(f"{key},{ROWS[who]}\n" for who, key in keys.items())


def started(folder, settings=BY_PHONE, **options):
    federation = people(folder / "live", settings, crm=crm(ann=1, bob=2, cat=3), hr=HR, **options)
    federation.build()
    return federation


def held(federation):
    return sorted(item.b.iri.rpartition("/")[2] for item in federation.review("reissued").items)


def state(federation):
    links, golden = (sorted(map(str, exported(federation, what))) for what in ("links", "golden-values"))
    return entities(federation), held(federation), links, golden


def assert_equals_a_rebuild(federation):
    copy = federation.folder.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(federation.folder, copy, ignore=shutil.ignore_patterns(".federate"))
    assert state(Federation(copy)) == state(federation)
