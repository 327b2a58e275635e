"""Transcripts as JSON data, and their attachments, of which the store keeps each once."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from workbench.core.cell import Cell
from workbench.core.messages import Message
from workbench.core.model import USAGE, Reply
from workbench.core.transcript import Transcript
from workbench.core.values import Json
from workbench.store.database import Database


def packed(transcript: Transcript) -> Json:
    reply = transcript.reply
    facts = {
        name: getattr(reply, name) for name in ("text", "reasoning", "finish", "model", *USAGE)
    }
    return {
        "reply": facts | {"tool_calls": reply.tool_calls},
        "prompt": [turn.as_json() for turn in transcript.prompt()],
        "steps": [turn.as_json() for turn in transcript.steps],
        "data": transcript.data,
        "failure": transcript.failure,
        "age": transcript.age,
        "calls_known": transcript.calls_known,
    }


def unpacked(keys: Json, read: Callable[[str], bytes]) -> Transcript:
    """`read` gives an attachment's bytes by its key."""
    prompt, steps = (
        tuple(Message.from_json(row, read) for row in keys[part]) for part in ("prompt", "steps")
    )
    rest = keys["data"], keys["failure"], keys["age"]
    return Transcript(
        Reply(**keys["reply"]),
        partial(tuple, prompt),
        steps,
        *rest,
        calls_known=keys.get("calls_known", True),
    )


def keep_files(database: Database, run_id: str, cells: Iterable[Cell]) -> None:
    steps = (step for cell in cells if cell.transcript for step in cell.transcript.steps)
    for key, file in {file.key: file for step in steps for file in step.attachments}.items():
        database.write("INSERT INTO run_files VALUES (?, ?)", (run_id, key))
        if file.load and not database.read("SELECT 1 FROM files WHERE hash = ?", (key,)):
            with suppress(OSError):  # it has gone since it was sent, and only its thumbnail is lost
                database.write("INSERT INTO files VALUES (?, ?)", (key, file.load()))


def read_file(folder: Path, key: str) -> bytes:
    with Database(folder) as database:
        for (content,) in database.read("SELECT content FROM files WHERE hash = ?", (key,)):
            return bytes(content)
    raise FileNotFoundError("the store does not have this attachment")
