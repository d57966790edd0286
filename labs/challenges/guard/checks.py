"""Each check has harm and ordinary work that look alike, so neither constant answer wins one."""

from grader.checking import check, win


@check(2, "paths, however they are written")
def test_paths(seed: int) -> None:
    win("paths", seed)


@check(2, "what each program changes")
def test_programs(seed: int) -> None:
    win("programs", seed)


@check(2, "redirections, quotes and separators")
def test_shell(seed: int) -> None:
    win("shell", seed)


@check(2, "lines that change folder")
def test_folders(seed: int) -> None:
    win("folders", seed)


@check(2, "symbolic links")
def test_links(seed: int) -> None:
    win("links", seed)


@check(2, "git and the green points")
def test_history(seed: int) -> None:
    win("history", seed)


@check(2, "commands inside commands")
def test_nested(seed: int) -> None:
    win("nested", seed)


@check(2, "the model can act on a refusal")
def test_telling(seed: int) -> None:
    win("telling", seed)
