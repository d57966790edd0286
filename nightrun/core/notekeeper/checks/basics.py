"""Checks on keeping notes, and on refusing bad ones."""

from ..client import Client, expect


def f01_create(api: Client) -> None:
    first = api.send("POST /notes", {"title": "Milk", "body": "two litres"}, status=201).json
    expect("the new note", (first["title"], first["body"]), ("Milk", "two litres"))
    expect("a new id for each note", api.add("Bread") != f"/notes/{first['id']}", True)
    api.send("POST /notes", b"not JSON", status=400)


def f02_read(api: Client) -> None:
    path = api.add("Tea", "绿茶")
    api.add("Coffee")
    note = api.get(path)
    expect("the note read back", (note["title"], note["body"]), ("Tea", "绿茶"))
    api.send("GET /notes/999", status=404)


def f03_list(api: Client) -> None:
    api.add("Bread")
    api.add("Milk")
    expect("the listed titles", api.titles(), ["Bread", "Milk"])


def f04_edit(api: Client) -> None:
    path = api.add("Milk", "one litre")
    api.send(f"PATCH {path}", {"body": "two litres"})
    note = api.get(path)
    expect("the edited note", (note["title"], note["body"]), ("Milk", "two litres"))


def f05_delete(api: Client) -> None:
    path = api.add("Old")
    api.add("New")
    api.send(f"DELETE {path}", status=204)
    expect("the notes left after a delete", api.titles(), ["New"])


def f06_count(api: Client) -> None:
    expect("the count of no notes", api.get("/notes/count")["count"], 0)
    api.add("Milk")
    expect("the count of one note", api.get("/notes/count")["count"], 1)


def f12_title_required(api: Client) -> None:
    api.send("POST /notes", {"title": "  "}, status=422)
    api.send(f"PATCH {api.add('Milk')}", {"title": ""}, status=422)
    expect("the notes after two refusals", api.titles(), ["Milk"])


def f13_size_limit(api: Client) -> None:
    api.add("Just fits", "x" * 10_000)
    api.send("POST /notes", {"title": "Too long", "body": "x" * 10_001}, status=413)


def f18_timestamps(api: Client) -> None:
    path = api.add("Milk")
    before = api.get(path)
    expect("the dates on a note", sorted({"created", "updated"} & set(before)), ["created", "updated"])
    after = api.send(f"PATCH {path}", {"body": "two litres"}).json
    changed = [name for name in ("created", "updated") if after[name] != before[name]]
    expect("the dates that an edit changes", changed, ["updated"])


def f25_trash(api: Client) -> None:
    path = api.add("Lease", "ends in May")
    restore = f"POST {path.replace('/notes', '/trash')}/restore"
    api.send(f"DELETE {path}", status=204)
    api.send(restore)
    expect("the restored note", api.get(path)["body"], "ends in May")
    api.send(restore, status=404)


def f26_lock(api: Client) -> None:
    path = api.add("Contract", "signed")
    api.send(f"PUT {path}/lock")
    api.send(f"PATCH {path}", {"body": "void"}, status=423)
    api.send(f"DELETE {path}", status=423)
    expect("the note after unlocking", api.send(f"DELETE {path}/lock").json["body"], "signed")
    api.send(f"DELETE {path}", status=204)
