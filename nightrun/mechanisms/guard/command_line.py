"""Parse a shell command line to find the commands that it would run, without running it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

UNKNOWN = "<?>"  # replaces a part of a word that is known only when the command runs

_BASH = Language(tree_sitter_bash.language())
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_BRACES = re.compile(r"\{(?:([^{}]*,[^{}]*)|([a-zA-Z])\.\.([a-zA-Z]))\}")
_MOST_WORDS = 1000  # from the braces of one word
_WITH_DEFAULT = re.compile(r"\$\{(\w+):?[-=]([\w./~-]+)\}")
_PWD = ("$PWD", "${PWD}", "$(pwd)", "`pwd`")


@dataclass(frozen=True)
class Command:
    """One program with its arguments, or one redirection."""

    shells: tuple[int, ...]  # the subshells that it is inside; a `cd` ends with its subshell
    words: tuple[str, ...] = ()  # unquoted, with known variables filled in
    stdin: str = ""  # the text of a here-document
    redirect: str = ""  # the file after < or >


def commands_in(line: str, environment: Mapping[str, str]) -> list[Command]:
    """Return every command in `line` in order, including nested ones. Raise ValueError on bad syntax."""
    tree = Parser(_BASH).parse(line.encode() + b"\n")
    if tree.root_node.has_error:
        raise ValueError("check its quotes and brackets")
    return list(_walk(tree.root_node, (), dict(environment)))


def _walk(node: Node, shells: tuple[int, ...], variables: dict[str, str]) -> Iterator[Command]:
    if node.type in _OWN_SHELL or _runs_apart(node):
        shells = (*shells, node.start_byte)
    for child in node.named_children:
        yield from _walk(child, shells, variables)

    def values(field: str) -> list[str]:
        return [word for child in node.children_by_field_name(field) for word in _words(child, variables)]

    if node.type == "command":
        yield Command(shells, (*values("name"), *values("argument"), *_late(node, variables)), _stdin(node))
    elif node.type == "file_redirect":
        yield from (
            Command(shells, redirect=path)
            for child in node.children_by_field_name("destination")[:1]
            for path in _words(child, variables)
        )
    elif node.type == "variable_assignment":
        variables[_text(node.children[0])] = "".join(values("value"))
    elif node.type == "variable_name" and node.parent and node.parent.type == "for_statement":
        variables[_text(node)] = UNKNOWN
        items = (
            word for item in node.parent.children_by_field_name("value") for word in _words(item, variables)
        )
        yield Command(shells, ("for", *items))


def _runs_apart(node: Node) -> bool:
    """Return whether the shell forks for this node, as it does in a pipeline or in the background."""
    in_pipeline = node.type == "command" and node.parent is not None and node.parent.type == "pipeline"
    return in_pipeline or (node.next_sibling is not None and node.next_sibling.type == "&")


def _words(node: Node, variables: Mapping[str, str]) -> list[str]:
    """Expand one word as the shell does: `a{b,c}` and `a{b..c}` both give `ab` and `ac`."""
    has_braces = node.type == "concatenation" and any(_text(part) == "{" for part in node.children)
    waiting, words = [_word(node, variables)], []
    while waiting:
        word = waiting.pop(0)
        if has_braces and (found := _BRACES.search(word)):
            choices = found[1].split(",") if found[1] else map(chr, _between(found[2], found[3]))
            waiting += [word[: found.start()] + choice + word[found.end() :] for choice in choices]
        else:
            words.append(word)
        if len(waiting) > _MOST_WORDS:
            raise ValueError("its braces make too many words")
    return words


def _between(first: str, last: str) -> range:
    return range(ord(min(first, last)), ord(max(first, last)) + 1)


def _word(node: Node, variables: Mapping[str, str]) -> str:
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return re.sub(r"\\.+", UNKNOWN, text[2:-1])  # an escape can spell any character
    if node.type == "string":
        # Build it from the source text, because the parser leaves line breaks out of a string's parts.
        for part in node.named_children:
            if part.type != "string_content":
                text = text.replace(_text(part), _word(part, variables), 1)
        return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
    if node.type in ("concatenation", "command_name"):
        return "".join(_word(part, variables) for part in node.children)
    if text in _PWD:
        return "."
    if node.type.endswith(("expansion", "substitution")):
        if default := _WITH_DEFAULT.fullmatch(text):
            return variables.get(default[1]) or default[2]
        name = _VARIABLE.fullmatch(text)
        return variables.get(name[1], UNKNOWN) if name else UNKNOWN
    return re.sub(r"\\(.)", r"\1", text)


def _redirections(command: Node) -> list[Node]:
    """Return the redirections of a command.

    For the last command of a list or a pipeline, the parser attaches them to the whole list or pipeline.
    """
    found, node = command.children_by_field_name("redirect"), command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_named_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        found += node.parent.children_by_field_name("redirect")
    return found


def _late(command: Node, variables: Mapping[str, str]) -> list[str]:
    """Return the arguments that come after a redirection, such as `b` in `rm a 2>log b`."""
    after = (part.children_by_field_name("destination")[1:] for part in _redirections(command))
    return [word for nodes in after for node in nodes for word in _words(node, variables)]


def _stdin(command: Node) -> str:
    parts = (part for redirection in _redirections(command) for part in redirection.named_children)
    return "".join(_text(part) for part in parts if part.type == "heredoc_body")


def _text(node: Node) -> str:
    return (node.text or b"").decode()
