"""Repacks Python's library with bytecode for the modules that the checks import. build.js runs it in Pyodide.

Compiling those modules would take most of Python's start-up time in the page. Bytecode for every module
would make the download larger.
"""

import functools
import importlib
import importlib.util
import marshal
import sys
import zipfile
import zipimport

# A module that is missing here still works. It is only slower to import.
USED = """
    pytest _pytest._argcomplete _ast_unparse encodings.unicode_escape filelock
    markupsafe bisect csv decimal difflib encodings.idna gzip hashlib hmac html http.client
    importlib.metadata secrets selectors shlex socketserver sqlite3 subprocess symtable tomllib uuid
"""
UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # a header that asks for no comparison with the source

zipimport._compile_source = functools.cache(zipimport._compile_source)  # or each is compiled three times
for name in USED.split():
    importlib.import_module(name)
for name in sys.modules["_pytest.config"].default_plugins:
    importlib.import_module(f"_pytest.{name}")

library = zipfile.__loader__.archive
loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
with zipfile.ZipFile(library) as old, zipfile.ZipFile("/tmp/library.zip", "w") as new:
    for name in old.namelist():
        path, content = f"{library}/{name}", old.read(name)
        if path in loaded:
            code = marshal.dumps(zipimport._compile_source(path, content))
            new.writestr(zipfile.ZipInfo(f"{name}c"), importlib.util.MAGIC_NUMBER + UNCHECKED + code)
        elif not name.startswith("pygments/"):  # pytest imports a little of it, and the rest is large
            new.writestr(zipfile.ZipInfo(name), content)
