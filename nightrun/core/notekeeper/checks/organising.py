"""Checks on finding notes and putting them in order."""

from ..client import Client, expect


def f07_tags(api: Client) -> None:
    path = api.add("Report", "", "draft")
    api.send(f"PUT {path}/tags/work")
    api.send(f"DELETE {path}/tags/draft")
    expect("the tags of the note", api.get(path)["tags"], ["work"])


def f08_search(api: Client) -> None:
    api.add("Milk")
    api.add("Shop", "oat milk")
    api.add("Rent")
    expect("a search for milk", api.titles("/notes?q=milk"), ["Milk", "Shop"])
    expect("a search in capitals", api.titles("/notes?q=MILK"), ["Milk", "Shop"])


def f09_sort(api: Client) -> None:
    api.send("GET /notes?sort=colour", status=400)
    for title in ("Pear", "apple", "Fig"):
        api.add(title)
    expect("the order by title", api.titles("/notes?sort=title"), ["apple", "Fig", "Pear"])
    expect("the newest first", api.titles("/notes?sort=newest"), ["Fig", "apple", "Pear"])


def f10_by_tag(api: Client) -> None:
    api.add("Report", "", "urgent", "work")
    api.add("Essay", "", "homework")
    expect("the notes tagged work", api.titles("/notes?tag=work"), ["Report"])


def f11_paging(api: Client) -> None:
    api.send("GET /notes?page=0", status=400)
    for title in "ABC":
        api.add(title)
    expect("the notes on page 1", api.titles("/notes?page=1&size=2"), ["A", "B"])
    expect("the notes on page 2", api.titles("/notes?page=2&size=2"), ["C"])


def f15_tag_counts(api: Client) -> None:
    api.add("Report", "", "urgent", "work")
    api.add("Slides", "", "work")
    expect("the notes under each tag", sorted(api.get("/tags").items()), [("urgent", 1), ("work", 2)])


def f20_archive(api: Client) -> None:
    path = api.add("Old")
    api.add("New")
    api.send(f"PUT {path}/archive")
    expect("the list after archiving", api.titles(), ["New"])
    expect("the archive", api.titles("/notes?archived=yes"), ["Old"])
    api.send(f"DELETE {path}/archive")
    expect("the list after unarchiving", api.titles(), ["Old", "New"])


def f22_rename_tag(api: Client) -> None:
    api.add("Report", "", "job")
    api.add("Slides", "", "job", "work")
    api.add("Milk", "", "shop")
    api.send("PATCH /tags/job", {"name": "work"})
    expect("the renamed tags", [note["tags"] for note in api.get("/notes")], [["work"], ["work"], ["shop"]])


def f23_pin(api: Client) -> None:
    api.add("Milk")
    path = api.add("Rent")
    api.send(f"PUT {path}/pin")
    expect("the list with a pinned note", api.titles(), ["Rent", "Milk"])
    api.send(f"DELETE {path}/pin")
    expect("the list after unpinning", api.titles(), ["Milk", "Rent"])


def f28_due_dates(api: Client) -> None:
    rent, tax = api.add("Rent"), api.add("Tax")
    api.add("Someday")
    api.send(f"PUT {rent}/due", {"date": "2030-03-01"})
    api.send(f"PUT {tax}/due", {"date": "2030-03-02"})
    api.send(f"PUT {tax}/due", {"date": "soon"}, status=400)
    expect("the notes that are due", api.titles("/notes?due=2030-03-01"), ["Rent"])


def f30_backlinks(api: Client) -> None:
    path = api.add("Budget")
    api.add("Trip", "see [[Budget]]")
    api.add("Diary", "Budget day")
    expect("the notes that link here", api.titles(f"{path}/backlinks"), ["Trip"])


def f31_todos(api: Client) -> None:
    path = api.add("Home", "Today:\n- [ ] sweep")
    api.add("Work", "- [ ] call")
    expect("the gathered to-dos", api.get("/todos"), ["sweep", "call"])
    api.send(f"PATCH {path}", {"body": "Today:\n- [x] sweep"})
    expect("to-dos after ticking one", api.get("/todos"), ["call"])
