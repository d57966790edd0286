"""Checks on working with the text of a note."""

from ..client import Client, expect


def f14_duplicate(api: Client) -> None:
    api.send(f"POST {api.add('Packing', 'socks')}/copy", status=201)
    notes = [(note["title"], note["body"]) for note in api.get("/notes")]
    expect("a note and its copy", notes, [("Packing", "socks"), ("Packing (copy)", "socks")])


def f16_word_count(api: Client) -> None:
    expect("words on one line", api.get(f"{api.add('Line', 'one two')}/words")["words"], 2)
    path = api.add("Lines", "one\ntwo\nthree")
    expect("words on separate lines", api.get(f"{path}/words")["words"], 3)


def f17_append(api: Client) -> None:
    path = api.add("Shop", "milk")
    api.send(f"POST {path}/lines", {"line": "eggs"})
    expect("the note with a new line", api.get(path)["body"], "milk\neggs")


def f19_history(api: Client) -> None:
    path = api.add("Poem", "first")
    for body in ("second", "third"):
        api.send(f"PATCH {path}", {"body": body})
    expect("the earlier versions", api.get(f"{path}/history"), ["first", "second"])


def f29_merge(api: Client) -> None:
    path, other = api.add("Shop", "milk", "food"), api.add("More", "soap", "home")
    api.send(f"POST {path}/merge/{other.removeprefix('/notes/')}")
    notes = [(note["body"], note["tags"]) for note in api.get("/notes")]
    expect("the notes after a merge", notes, [("milk\n\nsoap", ["food", "home"])])


def f33_replace(api: Client) -> None:
    path = api.add("Menu", "tea, more tea")
    api.send(f"POST {path}/replace", {"old": "tea", "new": "cake"})
    expect("the text after replacing", api.get(path)["body"], "cake, more cake")


def f35_template(api: Client) -> None:
    path = api.add("Trip to {city}", "Book a room in {city}")
    note = api.send(f"POST {path}/fill", {"values": {"city": "Oslo"}}, status=201).json
    expect("the filled-in text", note["body"], "Book a room in Oslo")
    expect("the template and its note", api.titles(), ["Trip to {city}", "Trip to Oslo"])


def f39_capture(api: Client) -> None:
    api.send("POST /capture", b"Idea\nsolar kettle\n", status=201)
    notes = [(note["title"], note["body"], note["tags"]) for note in api.get("/notes")]
    expect("the captured note", notes, [("Idea", "solar kettle", ["inbox"])])
