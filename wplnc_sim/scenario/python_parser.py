"""PyYAML's parser in pure Python, made to take the same files as the one in libyaml."""

import re
from typing import Any

import yaml

# The first tab of a line's indentation, unless the line is blank or a comment.
_INDENTING_TAB = re.compile(r"(?<![^\r\n]) *\t(?=[ \t]*[^\s#])")
_ESCAPE_CONTEXT = "while scanning a double-quoted scalar"


class PythonParser(yaml.BaseLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._indenting_tabs = {match.end() - 1 for match in _INDENTING_TAB.finditer(text)}

    def peek(self, index: int = 0) -> str:
        """What the scanner takes a character for. Values still get the character itself."""
        place = self.pointer + index
        character: str = self.buffer[place]
        if character == "\t" and (self.flow_level or place not in self._indenting_tabs):
            # A tab separates like a space, as in JSON, wherever it is not indentation.
            return " "
        if character == "?" and self.flow_level and index:
            # Within a word it is an ordinary letter, between brackets too.
            return "q"
        return character

    def scan_flow_scalar(self, style: str) -> Any:
        start = self.get_mark()
        try:
            token = super().scan_flow_scalar(style)
            # JSON writes a character beyond 16 bits as two escapes. One alone is no character.
            token.value = token.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except (ValueError, OverflowError):
            problem = "found an escape that is no Unicode character"
            raise yaml.scanner.ScannerError(_ESCAPE_CONTEXT, start, problem, start) from None
        return token
