"""OpenAI's and Anthropic's batch endpoints, as an `answer` for the loopback service."""

import json
import math
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import workbench as wb
from tests.support.service import Call, Raw, completed, failure


@dataclass
class Batch:
    id: str
    calls: dict
    metadata: dict | None = None
    upload: str | None = None
    created: float = field(default_factory=time.time)
    looks: int = 0


class BatchService:
    """A batch ends at its second look, unless `held`, and lists its results in reverse.

    `result` takes an item's Call and gives text, an exception for an error, or None to leave it
    out. `ending` is the status that OpenAI's batches end with. They fail if they hold more than
    `room` requests.
    """

    def __init__(self, service):
        self.url, service.answer = service.url, self
        self.batches, self.direct, self.held, self.ending = {}, [], False, "completed"
        self.result = lambda call: call.user
        self.served, self.room, self.deleted = "served-1", math.inf, []
        self._uploads = []

    @property
    def sent(self):
        """The user turns of each batch."""
        return [[call.user for call in batch.calls.values()] for batch in self.batches.values()]

    def __call__(self, call):
        address = urlsplit(call.path)
        path, after = address.path, parse_qs(address.query).get("after")
        describe = self._anthropic if "/messages/" in path else self._openai
        if call.method == "DELETE":
            self.deleted.append(path.rpartition("/")[2])
            return Raw({"deleted": True})
        if path == "/v1/files":
            self._uploads.append([json.loads(x) for x in re.findall(rb'{"custom_id.*', call.body)])
            return Raw({"id": str(len(self._uploads) - 1)})
        if path.endswith("/batches") and call.body:
            return Raw(describe(self._create(call.body), False))
        if path.endswith("/batches"):
            listed = [] if after else [describe(b, False) for b in reversed(self.batches.values())]
            return Raw({"data": listed, "has_more": False})
        if not (named := re.search(r"batch_\d+", path)):
            self.direct.append(call.user)
            return call.user
        if not (batch := self.batches.get(named[0])):
            return failure(404, "no such batch")
        if path.endswith(("/results", "/content")):
            return Raw("".join(f"{json.dumps(line)}\n" for line in self._lines(batch, path)))
        batch.looks += 1
        return Raw(describe(batch, batch.looks > 1 and not self.held))

    def _create(self, body):
        items = body.get("requests") or self._uploads[int(body["input_file_id"])]
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", item["custom_id"]) for item in items)
        assert all(item.get("url") == body.get("endpoint") for item in items)
        calls = {
            item["custom_id"]: Call(item.get("url", ""), {}, item.get("body") or item["params"])
            for item in items
        }
        assert len(calls) == len(items)
        name = f"batch_{time.time_ns()}"
        self.batches[name] = Batch(name, calls, body.get("metadata"), body.get("input_file_id"))
        return self.batches[name]

    def _openai(self, batch, ended):
        facts = {"id": batch.id, "created_at": int(batch.created), "metadata": batch.metadata}
        if not ended:
            return facts | {"status": "in_progress"}
        facts["input_file_id"] = batch.upload
        if len(batch.calls) > self.room:
            full = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
            return facts | {"status": "failed", "errors": {"data": [full]}}
        if self.ending == "failed":
            return facts | {"status": "failed", "errors": {"data": [{"message": "bad file"}]}}
        files = {f"{kind}_file_id": f"{batch.id}-{kind}" for kind in ("output", "error")}
        return facts | files | {"status": self.ending}

    def _anthropic(self, batch, ended):
        return {
            "id": batch.id,
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {"processing": len(batch.calls), "succeeded": 0},
            "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }

    def _lines(self, batch, path):
        for name, call in reversed(batch.calls.items()):
            result = self.result(call)
            answer = completed(call.path, result, self.served) if isinstance(result, str) else None
            answer = result.body if isinstance(result, Raw) else answer
            error = {"error": {"message": str(result)}}
            if path.endswith("/results"):
                kind = "succeeded" if answer else "errored" if result else "expired"
                detail = {"succeeded": {"message": answer}, "errored": {"error": error}}
                yield {"custom_id": name, "result": {"type": kind, **detail.get(kind, {})}}
            elif result is not None and bool(answer) == ("output" in path):
                response = {"status_code": 200 if answer else 400, "body": answer or error}
                yield {"custom_id": name, "response": response, "error": None}


def leave_open(suite, service, vendor):
    service.answer = lambda call: vendor(call) if call.body else failure(500)
    assert not wb.run(suite, batch=True, retries=0).complete
    service.answer = vendor
