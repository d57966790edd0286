"""Copies the user's tool settings for a sandbox. Only listed settings are copied, and logins are removed.

The copy must keep a mirror's address and a company's certificate, or nothing can be installed.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..tools.keys import command_environment

# The files and folders that these variables name are shown too.
_PATH_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT", "PIP_FIND_LINKS", "PIP_CONSTRAINT"),
    *("GOROOT", "JAVA_HOME", "RUSTUP_HOME", "PYENV_ROOT", "ASDF_DATA_DIR", "MISE_DATA_DIR"),
    *("UV_PYTHON_INSTALL_DIR", "PLAYWRIGHT_BROWSERS_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
)
# The hosts that these variables name are allowed.
_SOURCE_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "UV_INDEX", "UV_DEFAULT_INDEX"),
    *("UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "NPM_CONFIG_REGISTRY", "npm_config_registry"),
    *("COREPACK_NPM_REGISTRY", "GOPROXY", "GOSUMDB", "RUSTUP_DIST_SERVER"),
)
_OTHER_VARIABLES = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "NVM_DIR", "NODE_PATH"),
    *("PIP_TRUSTED_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_PYTHON", "COREPACK_INTEGRITY_KEYS"),
    *("GOFLAGS", "GOPRIVATE", "GONOSUMDB", "GOTOOLCHAIN", "CC", "CXX"),
)
TOOL_VARIABLES = tuple(dict.fromkeys([*_PATH_VARIABLES, *_SOURCE_VARIABLES, *_OTHER_VARIABLES]))
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")

HOME_FILES = (
    *(".npmrc", ".config/pnpm/rc", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
    *(".cargo/config.toml", ".rustup/settings.toml", ".config/go/env"),
)
_MOVED_BY = {".config": "XDG_CONFIG_HOME", ".cargo": "CARGO_HOME"}
_SYSTEM_FILES = (
    *("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"),
    *("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc"),
)
_KEPT_KEY = re.compile(
    r"(@[\w.-]+:)?registry|(extra[-_])?index([-_]url)?|find[-_]links|trusted[-_]host|url|name|replace-with"
    r"|cert|cafile|cainfo|constraint|exclude-newer|index-strategy|python-preference|directory|linker"
    r"|timeout|retries|jobs|min(imum)?-release-age|node-linker"
    r"|version|default_toolchain|default_host_triple|profile|GO(PROXY|SUMDB|NOSUMDB|PRIVATE|FLAGS|TOOLCHAIN)"
)
_SETTING = re.compile(r"\s*(?P<key>[^\s=]+)\s*(=|:\s)\s*(?P<value>.*)")
_SWITCH = re.compile(r"(true|false)\s*", re.IGNORECASE)
_COMMENT = re.compile(r"(^|\s)[#;].*")
_HEADING = re.compile(r"\s*\[+\w[^\]]*\]+\s*")
_LOGIN = re.compile(r"(?<=://)[^/\s\"']*@")
_QUERY = re.compile(r"""(://[^\s"'?]*)\?[^\s"']*""")
_PATH = re.compile(r"""(?:^|(?<=[\s="',:])|(?<=file://))~?/[^/\s"',:][^\s"',:]*""", re.MULTILINE)


def without_login(text: str) -> str:
    """Remove the user name, the password and the query from each address in `text`."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


def listed_variables(confined: bool) -> dict[str, str]:
    """Return the variables that every command of a night gets. A sandbox has a proxy of its own."""
    names = TOOL_VARIABLES if confined else (*TOOL_VARIABLES, *_PROXY_VARIABLES)
    listed = {name: without_login(os.environ[name]) for name in names if name in os.environ}
    return command_environment() | listed


def settings_files(home: Path) -> dict[Path, str]:
    """Return each settings file that the user has: its path inside the sandbox, and what it holds there."""
    sources = {Path(name).resolve(): Path(name) for name in _SYSTEM_FILES}
    for name in HOME_FILES:
        top, _, rest = name.partition("/")
        moved = os.environ.get(_MOVED_BY.get(top, ""))
        sources[home / name] = Path(moved, rest) if moved else home / name
    return {
        inside: without_secrets(source.read_text(encoding="utf-8-sig", errors="replace"))
        for inside, source in sources.items()
        if os.path.isfile(source) and os.access(source, os.R_OK)
    }


def without_secrets(settings: str) -> str:
    """Return an INI or TOML file with only its headings, its true/false options, and the listed keys."""
    kept, keeping = [], False
    for written in without_login(settings).splitlines():
        line = _COMMENT.sub("", written)
        if not line.strip():
            continue
        if _HEADING.fullmatch(line):
            kept.append(line)
            keeping = False
            continue
        if (setting := _SETTING.fullmatch(line)) and not line.lstrip().startswith("{"):
            keeping = bool(_KEPT_KEY.fullmatch(setting["key"]) or _SWITCH.fullmatch(setting["value"]))
        elif not line.startswith((" ", "\t", "]", '"')):  # those continue the value of the line before
            keeping = False
        if keeping:
            kept.append(line)
    return "".join(f"{line}\n" for line in kept)


def source_addresses(files: Iterable[str]) -> str:
    """Return text that holds the address of each package source in the settings."""
    return "\n".join([*files, *(os.environ.get(name, "") for name in _SOURCE_VARIABLES)])


def paths_in_settings(files: Iterable[str]) -> list[Path]:
    """Return the certificates, toolchains and local package sources that the settings name."""
    values = [line for text in files for line in text.splitlines() if not _HEADING.fullmatch(line)]
    values += [os.environ.get(name, "") for name in (*_PATH_VARIABLES, *_SOURCE_VARIABLES)]
    paths = [Path(name).expanduser() for name in _PATH.findall("\n".join(values))]
    return [path.parent if path.name == "simple" else path for path in paths]  # an index links to its files
