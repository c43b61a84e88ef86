"""The sessions that the demo and the live page replay."""

from importlib.resources import files


def sample_sessions() -> dict[str, list[str]]:
    """Each session's segments. In the file, a line is a session's id and then its segments, with | between."""
    lines = files("judou_stream").joinpath("samples.txt").read_text("utf-8").splitlines()
    return {session_id: texts for session_id, *texts in (line.split("|") for line in lines)}
