"""Reads the symbols that Kconfig files and C headers set. They never leave this package."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from pcpp import Preprocessor

from ...data.errors import InputError

_ASSIGNMENT = re.compile(r"\s*(?:SB_)?CONFIG_(\w+)\s*=\s*(\"[^\"]*\"|[^\s#]*)")
_NOT_SET = re.compile(r"\s*#\s?(?:SB_)?CONFIG_(\w+)\sis\snot\sset")
_MAKE_VARIABLE = re.compile(r"\s*(\w+)\s*[?:]?=\s*([^\s#]*)")
_OF_MCUBOOT = re.compile(r"(?m)^CONFIG_(?:MCUBOOT|BOOT_SIGNATURE_TYPE_\w+)=y")
_ALIASES = "# Deprecated options for backward compatibility"
"""After this line, sdkconfig repeats its settings under their old names."""
_NUMBER = re.compile(r"\d{1,10}|0[xX][\da-fA-F]{1,8}")


class Symbol(NamedTuple):
    """``value`` is True or False for a switch."""

    value: bool | int | str
    file: str
    line: int


Symbols = dict[str, Symbol]
"""By name, without ``CONFIG_``. A header's are there twice: also with ``#`` before the name."""


def add_kconfig(symbols: Symbols, text: str, file: str, choices: Sequence[str]) -> None:
    """Adds a file's symbols over the earlier ones. Of a pattern of ``choices``, only one is on."""
    is_bootloader = bool(_OF_MCUBOOT.search(text))
    for number, line in enumerate(text.partition(_ALIASES)[0].split("\n"), 1):
        if match := _ASSIGNMENT.match(line):
            name, value = match[1], _value(match[2])
        elif match := _NOT_SET.match(line):
            name, value = match[1], False
        elif match := _MAKE_VARIABLE.match(line):  # wolfBoot's .config is a Makefile.
            name, value = f"MAKE_{match[1]}", _value(match[2])
        else:
            continue
        # The bootloader is another program, with its own compiler flags and its own Mbed TLS.
        if is_bootloader and not name.startswith("BOOT_"):
            continue
        for choice in choices if value else ():
            if re.fullmatch(choice, name):
                for other in [other for other in symbols if re.fullmatch(choice, other)]:
                    del symbols[other]
        symbols[name] = Symbol(value, file, number)
        if not (is_bootloader or name.startswith("MAKE_")):
            symbols.setdefault(f"FILE:{PurePath(file).name}", Symbol(True, file, number))


def _value(text: str) -> bool | int | str:
    text = text.strip("\"'")
    if text in ("y", "m", "n", ""):
        return text in ("y", "m")
    if _NUMBER.fullmatch(text):
        return int(text, 16 if "x" in text.lower() else 10)
    return text


class _Preprocessor(Preprocessor):  # type: ignore[misc]
    """Opens no other file, and prints nothing: a message would quote the header."""

    first_error_line: int | None = None

    def include(self, *_: Any) -> Iterator[Any]:
        return iter(())

    def on_error(self, _file: str, line: int, _message: str) -> None:
        self.first_error_line = self.first_error_line or line

    def evalexpr(self, tokens: Any) -> Any:
        """A condition that needs the compiler's own macros counts as false."""
        before, result = self.first_error_line, super().evalexpr(tokens)
        self.first_error_line = before
        return result

    def on_directive_unknown(self, *_: Any) -> bool:
        return True


def add_headers(symbols: Symbols, headers: Sequence[tuple[str, str]]) -> None:
    """Adds what is defined after these files and texts. They may test the Kconfig symbols."""
    preprocessor = _Preprocessor()
    preprocessor.define("__has_include(file) 0")
    tested = set(re.findall(r"\bCONFIG_(\w+)", "".join(text for _, text in headers)))
    for name in tested & symbols.keys():
        if isinstance(value := symbols[name].value, int) and value is not False:
            preprocessor.define(f"CONFIG_{name} {value:d}")
    for file, text in headers:
        before = dict(preprocessor.macros)
        try:
            preprocessor.parse(text.replace("\N{NO-BREAK SPACE}", " ") + "\n", file)
            while preprocessor.token():
                pass
        except Exception:  # pcpp has no error type of its own, and its text may quote a secret.
            preprocessor.on_error(file, 1, "")
        if line := preprocessor.first_error_line:
            problem = "the C preprocessor cannot read this header"
            raise InputError(problem, "Check its #if, #endif and #define lines.", file, line)
        for name in before.keys() - preprocessor.macros.keys():
            symbols.pop(name, None)
            symbols.pop(f"#{name}", None)
        for name, macro in preprocessor.macros.items():
            if macro is not before.get(name) and not name.startswith("__"):
                symbol = Symbol(_macro_value(preprocessor, macro), file, macro.lineno)
                symbols[name.removeprefix("CONFIG_")] = symbols[f"#{name}"] = symbol


def _macro_value(preprocessor: _Preprocessor, macro: Any) -> bool | int | str:
    """A size such as ``(16 * 1024)`` is worked out. Any other macro only counts as defined."""
    if macro.value and macro.name.startswith("CONFIG_"):
        return _value("".join(token.value for token in macro.value))
    if not (macro.value and macro.name.endswith(("_LEN", "_SIZE", "_MSS", "_WND", "_BUF"))):
        return True
    size, _ = preprocessor.evalexpr(preprocessor.tokenize(macro.name))
    return int(size) or True
