"""What loggers, launchers and terminals put around each line that a program prints."""

import re

# No word that may name a field of a batch is taken for part of a prefix.
_NO_FIELD = r"(?![\w.]*(?i:ids|mask|label|position))"
_TIME = r"(?:\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?[T ]+)?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d|[ ][AP]M)?"
_LEVEL = r"(?:TRACE|DEBUG|INFO|SUCCESS|WARN(?:ING)?|ERROR|CRITICAL|FATAL)\b"
# Only these can begin a prefix.
_MARK = rf"""{_TIME} | {_LEVEL}(?::[\w.]+:)?
    | [IWEF]\d{{4}}(?=[ ]{_TIME})                                                             # glog: I0131
    | \[(?:{_TIME}|{_NO_FIELD}(?!(?i:true|false|none|null|nan)\b)[A-Za-z_])[^\[\]'"(){{}}\n]*\]# [rank0]
    | \([\w ]*pid=\d+[^)\n]*\)                                                                # Ray
    | \[\d+,\d+\]<std(?:out|err)>                                                             # mpirun
    | (?:[\w ]{{1,40}}:[ ]+)?\d+%\|[^|\n]*\|[^\]\n]*\]                                        # a progress bar
    | \d+:(?=[ ])                                                                             # srun --label
    | [A-Za-z][\w-]*-\d+[ ]+\|                                                                # docker compose
"""
_BESIDE = rf"""[|:>]+ | -+(?!\d)
    | (?:\d+[ ]+)?{_NO_FIELD}[A-Za-z_<][\w.<>/]*(?::[\w.<>]+)?:\d+\b\]?                       # main:step:12
    | {_NO_FIELD}[A-Za-z_][\w.]*(?=[ ]+[-|][ ]) | \w[\w.]*+(?=[ |-]++{_LEVEL})                # a logger, a process
    | {_NO_FIELD}(?:__\w+__|[a-z_]\w*(?:\.[a-z_]\w*)+)(?=[: ])
"""
_PREFIX = re.compile(
    rf"^[ \t]*+(?:{_MARK})(?:[ \t]*+(?:{_MARK}|{_BESIDE}))*+(?:[^\n{{\[\]()'\"]*+(?=\{{))?", re.MULTILINE | re.VERBOSE
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def without_log_prefixes(text: str) -> str:
    """Spaces take their place, so that a line and a column still mean what they did. A dict's title goes too."""
    return _PREFIX.sub(lambda prefix: " " * len(prefix[0]), _COLOUR.sub("", text))
