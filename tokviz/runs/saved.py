"""Judging a recording from a file, which anyone may have written."""

from tokviz.errors import TokvizError, is_fault
from tokviz.runs.recording import damaged, read_recording
from tokviz.runs.report import RunReport
from tokviz.wording import quote

# A small file can list one vocabulary or one batch any number of times, and each takes the server time and memory.
_MOST_FOR_A_GUEST = {"tokenizers": 32, "models": 32, "calls": 2_000}


def judge_saved(data: bytes, name: str, is_guest: bool = False) -> RunReport:
    """Nothing that it names is loaded."""
    recording = read_recording(data, name)
    for what, most in _MOST_FOR_A_GUEST.items():
        if is_guest and len(getattr(recording, what)) > most:
            raise TokvizError(f"{quote(name)} has over {most:,} {what}, too many for this server: run tokviz yourself.")
    try:
        report = RunReport.of(recording)
        report.to_dict()  # It is worded only on demand, and an odd value must be refused here.
    except BaseException as error:
        if not is_fault(error):
            raise
        raise damaged(name, error) from error
    return report
