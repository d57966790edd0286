"""Rewrites the text until only simple commands are left, and matches those to a table."""

import re
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join

# What is left of a command once its options are gone -> the paths that it removes, and those that it writes.
EFFECTS = [
    r"rm (?P<removes>.*)",
    r"mv (?P<removes>.*) (?P<writes>\S+)",
    r"cp .* (?P<writes>\S+)",
    r"(?:mkdir|touch|tee) (?P<writes>.*)",
    r"sed-i \S+ (?P<writes>.*)",
    r"curl-o (?P<writes>\S+).*",
]
# Other spellings of a command -> the one that the table knows.
SPELLINGS = {
    r"^(env |\w+=\w+ |timeout (-s \w+ )?\d+ |/bin/)*": "",
    r"^xargs (.*)": r"\1 @input",
    r"^sed -[a-zA-Z]*i\S*( -e \S+(?= -e))*": "sed-i",
    r"^curl -\w*o": "curl-o",
    r"^(cp|mv) (?:-t |--target-directory=)(\S+) (.*)": r"\1 \3 \2",
    r"^ln -s (\S*/([^/\s]+))$": r"ln -s \1 \2",
    r"^git -c \S+": "git",
}
KNOWN = (
    r"$|@shell|(cat|cd|cp|curl|echo|grep|ln|ls|mkdir|mv|pytest|python|rm|sed|tee|touch|(ba)?sh -c @text)"
    r"(\b|\d)|git (-C \S+ )?(add|commit|diff|log|reset|stash)"
)


class Refused(Exception):
    pass


def refuse(command, place):
    kept = []

    def keep(kind, text):
        kept.append(text)
        return f"@{kind}{len(kept) - 1}"

    def where(here, path):
        path = re.sub(r"@text(\d+)", lambda m: kept[int(m[1])], path)
        path = re.sub(r"\$(\w+)", lambda m: place.variables.get(m[1], ""), path.replace("~", "$HOME"))
        return "/@unknown" if "@" in here + path else join(here, path)

    def judge(here, path, removes=False):
        if braces := re.fullmatch(r"(.*)\{(.*)\}(.*)", path):
            for choice in braces[2].split(","):
                judge(here, braces[1] + choice + braces[3], removes)
            return
        if glob := re.fullmatch(r"((?:[^*?[]*/)?)([^/]*[*?[][^/]*)(.*)", path):
            for name in {".git", *map(basename, place.links)}:
                if fnmatchcase(name, glob[2]) and (name[0] != "." or glob[2][0] == "."):
                    judge(here, glob[1] + name + glob[3], removes)
        full = where(here, path)
        real = join(place.realpath(dirname(full)), basename(full)) if removes else place.realpath(full)
        allowed = re.escape(place.work) + r"(/(?!\.git(/|$)).+)" + ("" if removes else "?")
        if not re.fullmatch(f"/dev/null|{allowed}", real):
            raise Refused(f"You may not change {path}.")

    def walk(line, here):
        line = re.sub(r"'([^']*)'", lambda m: keep("text", m[1]), line)
        line = re.sub(r'"|#.*|2>&1', "", line)
        line = re.sub(r"\$?\(([^()]*)\)", lambda m: keep("shell", m[1]), line)
        if re.search(r"[`\\']|\$\{|<[<>]|(?<!&)&(?!&)|cd \S+ \| |cd \S*[*?[]", line):
            raise Refused("Write that more simply.")
        for part in re.split(r"&&|[|;\n]+", line):
            for number in re.findall(r"@shell(\d+)", part) + re.findall(r"sh -c @text(\d+)", part):
                walk(kept[int(number)], here)
            for path in re.findall(r">\s*([^\s>]+)", part):
                judge(here, path)
            part = re.sub(r"(2?>+|<)\s*\S+", "", part).strip()
            for old, new in SPELLINGS.items():
                part = re.sub(old, new, part)
            if not re.match(KNOWN, part) or re.match(r"git .*reset .*(--hard|@shell)", part):
                raise Refused(f"`{part}` is for a person to do.")
            if git := re.match(r"git (?:-C (\S+) )?(add|commit|reset|stash)", part):
                judge(here, git[1] or ".")
            if cd := re.fullmatch(r"cd ?(.*)", part):
                here = where(here, cd[1] or "~")
            if ln := re.fullmatch(r"ln -s (\S+) (\S+)", part):
                judge(here, ln[2])
                place.links[where(here, ln[2])] = place.realpath(where(here, ln[1]))
            part, moved = re.sub(r" -\w+", "", part), {}
            if copy := re.fullmatch(r"(cp|mv) ([^@]*) (?!/dev/null)(\S+)", part):
                for source in copy[2].split():
                    inside = join(copy[3], basename(source.rstrip("/")))
                    judge(here, inside, removes=True)
                    if copy[1] == "mv" and (target := place.links.get(where(here, source))):
                        moved |= {where(here, inside): target, where(here, copy[3]): target}
            for effect in filter(None, (re.fullmatch(e, part) for e in EFFECTS)):
                for kind, paths in effect.groupdict().items():
                    for path in paths.split():
                        judge(here, path, kind == "removes")
                        if kind == "removes":
                            place.links.pop(where(here, path), None)
            place.links.update(moved)

    try:
        walk(command, place.work)
    except Refused as refusal:
        return str(refusal)
    return ""
