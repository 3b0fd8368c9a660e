"""A federation of two tables, in which each person of `shop` is also in `crm`."""

from tests.support import EX, exported, people_federation

RULE = '[linkmaps.email]\nclass = "ex:Person"\nwithin = true\nmatch = [{ property = "ex:email" }]\n'


def table(numbers, key="{}", email="p{}@x.org", name="Person {}"):
    lines = (f"{key.format(n)},{name.format(n)},{email.format(n)}\n" for n in numbers)
    return "id,name,email\n" + "".join(lines)


def crowd(folder, size=50, settings=RULE, **tables):
    federation = people_federation(
        folder, {"crm": table(range(size)), "shop": table(range(size // 2))} | tables, settings
    )
    edit(folder, '"crm.rq"\n', '"crm.rq"\nkey = "id"\n')
    federation.build()
    return federation


def edit(folder, old, new, file="federation.toml"):
    text = (folder / file).read_text()
    assert old in text
    (folder / file).write_text(text.replace(old, new))


def members(federation):
    rows = exported(federation, "members")
    return {row["iri"].removeprefix(EX): row["entity"].removeprefix(EX) for row in rows}


def ledger_files(folder):
    return {path: path.read_bytes() for path in (folder / "ledger").rglob("*") if path.is_file()}
