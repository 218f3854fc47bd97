"""Which device a file came from, going by its name or its folder's."""

import re
from pathlib import PurePath

from fabricc.names.devices import DeviceDirectory

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 40
_SUFFIXES = re.compile(r"(?:\.(?:txt|text|log|out|output|raw|json|xml|gz))+$", re.IGNORECASE)
_COMMAND = r"(?:show|sh|net|nv|lldp(?:ctl|cli)?|neighbou?rs?|nei|neigh|details?|table|networkctl)"
_AROUND_THE_NAME = re.compile(rf"^(?:{_COMMAND}(?:[-_. ]+|$))+|(?:[-_. ]+{_COMMAND}){{1,8}}$", re.IGNORECASE)


def devices_in_file_name(file: str, directory: DeviceDirectory) -> list[int]:
    """The longest runs of words that are a device's name, in `lldp_leaf01.json` or else `leaf01/lldp.txt`."""
    for text in PurePath(file).parts[:-3:-1]:
        words = list(_WORD.finditer(text))[:_MOST_WORDS]
        devices_in_run: dict[tuple[int, int], list[int]] = {}
        for first, first_word in enumerate(words):
            for last in range(first, len(words)):
                if devices := directory.find(text[first_word.start() : words[last].end()]):
                    devices_in_run[first, last] = devices
        found: set[int] = set()
        for (first, last), devices in devices_in_run.items():
            around = [run for run in devices_in_run if run[0] <= first and last <= run[1]]
            if len(around) == 1:
                found.update(devices)
        if found:
            return sorted(found)
    return []


def name_from_file(file: str) -> str:
    """With no names to look for: `leaf01` of `leaf01_show_lldp.txt`, and of `leaf01/lldp.json`."""
    path = PurePath(file)
    stem = _SUFFIXES.sub("", path.name)
    return _AROUND_THE_NAME.sub("", stem) or _AROUND_THE_NAME.sub("", path.parent.name).strip(".") or stem
