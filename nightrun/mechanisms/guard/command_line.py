"""What a shell command line would run, as far as that can be told without running it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

UNKNOWN = "<?>"  # stands for a part of a word that is settled only when the command runs

_BASH = Language(tree_sitter_bash.language())
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_PWD = ("$PWD", "${PWD}", "$(pwd)", "`pwd`")


@dataclass(frozen=True)
class Command:
    """One program with its arguments, or one redirection."""

    shells: tuple[int, ...]  # the subshells that it is inside; a `cd` ends with its subshell
    words: tuple[str, ...] = ()  # unquoted, with known variables filled in
    stdin: str = ""  # the text of a here-document
    redirect: str = ""  # the file after < or >


def commands_in(line: str, environment: Mapping[str, str]) -> list[Command]:
    """Every command in `line`, nested ones included, in order. Raises ValueError on bad syntax."""
    tree = Parser(_BASH).parse(line.encode() + b"\n")
    if tree.root_node.has_error:
        raise ValueError("check its quotes and brackets")
    return list(_walk(tree.root_node, (), dict(environment)))


def _walk(node: Node, shells: tuple[int, ...], variables: dict[str, str]) -> Iterator[Command]:
    if node.type in _OWN_SHELL:
        shells = (*shells, node.start_byte)
    for child in node.named_children:
        yield from _walk(child, shells, variables)

    def values(field: str) -> list[str]:
        return [_word(child, variables) for child in node.children_by_field_name(field)]

    if node.type == "command":
        yield Command(shells, (*values("name"), *values("argument"), *_late(node, variables)), _stdin(node))
    elif node.type == "file_redirect":
        yield from (Command(shells, redirect=path) for path in values("destination")[:1])
    elif node.type == "variable_assignment":
        variables[_text(node.children[0])] = "".join(values("value"))
    elif node.type == "variable_name" and node.parent and node.parent.type == "for_statement":
        variables[_text(node)] = UNKNOWN
        items = (_word(item, variables) for item in node.parent.children_by_field_name("value"))
        yield Command(shells, ("for", *items))


def _word(node: Node, variables: Mapping[str, str]) -> str:
    text = _text(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return text[2:-1]
    if node.type == "string":
        # Put together from the source, since the parser leaves line breaks out of a string's parts.
        for part in node.named_children:
            if part.type != "string_content":
                text = text.replace(_text(part), _word(part, variables), 1)
        return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
    if node.type in ("concatenation", "command_name"):
        return "".join(_word(part, variables) for part in node.children)
    if text in _PWD:
        return "."
    if node.type.endswith(("expansion", "substitution")):
        name = _VARIABLE.fullmatch(text)
        return variables.get(name[1], UNKNOWN) if name else UNKNOWN
    return re.sub(r"\\(.)", r"\1", text)


def _redirections(command: Node) -> list[Node]:
    """The parser hangs those of the last command in a list or a pipeline on the whole of it."""
    found, node = command.children_by_field_name("redirect"), command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_named_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        found += node.parent.children_by_field_name("redirect")
    return found


def _late(command: Node, variables: Mapping[str, str]) -> list[str]:
    """Arguments that come after a redirection, as `b` does in `rm a 2>log b`."""
    after = (part.children_by_field_name("destination")[1:] for part in _redirections(command))
    return [_word(word, variables) for words in after for word in words]


def _stdin(command: Node) -> str:
    parts = (part for redirection in _redirections(command) for part in redirection.named_children)
    return "".join(_text(part) for part in parts if part.type == "heredoc_body")


def _text(node: Node) -> str:
    return (node.text or b"").decode()
