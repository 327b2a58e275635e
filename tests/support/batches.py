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
    """A batch that the service has been sent."""

    id: str
    calls: dict  # by custom id
    metadata: dict | None = None
    upload: str | None = None
    created: float = field(default_factory=time.time)
    looks: int = 0  # how often its status has been asked for


class BatchService:
    """A vendor's batch API, which takes over a service's answers.

    A batch ends at its second look, unless `held`, and lists its results in reverse.

    `result` takes an item's Call and gives text, an exception for an error, or None to leave it
    out. `ending` is the status that OpenAI's batches end with. They fail if they hold more than
    `room` requests.
    """

    def __init__(self, service):
        service.answer = self
        self.url = service.url
        self.batches = {}
        self.direct = []  # the user turns of the calls that were in no batch
        self.deleted = []
        self.held = False
        self.ending = "completed"
        self.result = lambda call: call.user
        self.served = "served-1"
        self.room = math.inf
        self._uploads = []

    @property
    def sent(self):
        """The user turns of each batch."""
        return [[call.user for call in batch.calls.values()] for batch in self.batches.values()]

    def __call__(self, call):
        address = urlsplit(call.path)
        path = address.path
        describe = self._anthropic if "/messages/" in path else self._openai
        if call.method == "DELETE":
            self.deleted.append(path.rpartition("/")[2])
            return Raw({"deleted": True})
        if path == "/v1/files":
            lines = re.findall(rb'{"custom_id.*', call.body)
            self._uploads.append([json.loads(line) for line in lines])
            return Raw({"id": str(len(self._uploads) - 1)})
        if path.endswith("/batches") and call.body:
            return Raw(describe(self._create(call.body), ended=False))
        if path.endswith("/batches"):
            listed = []
            if "after" not in parse_qs(address.query):  # the first page has them all
                listed = [describe(batch, ended=False) for batch in reversed(self.batches.values())]
            return Raw({"data": listed, "has_more": False})
        batch_id = re.search(r"batch_\d+", path)
        if not batch_id:
            self.direct.append(call.user)
            return call.user
        batch = self.batches.get(batch_id[0])
        if not batch:
            return failure(404, "no such batch")
        if path.endswith(("/results", "/content")):
            return Raw("".join(f"{json.dumps(line)}\n" for line in self._lines(batch, path)))
        batch.looks += 1
        return Raw(describe(batch, ended=batch.looks > 1 and not self.held))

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
        self.batches[name] = Batch(
            name, calls, metadata=body.get("metadata"), upload=body.get("input_file_id")
        )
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
        facts = {
            "id": batch.id,
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "processing_status": "in_progress",
            "request_counts": {"processing": len(batch.calls), "succeeded": 0},
            "results_url": None,
        }
        if ended:
            facts["processing_status"] = "ended"
            facts["results_url"] = f"{self.url}/v1/messages/batches/{batch.id}/results"
        return facts

    def _lines(self, batch, path):
        """Yield the lines of Anthropic's results, or of OpenAI's file of outputs or of errors."""
        for custom_id, call in reversed(batch.calls.items()):
            result = self.result(call)
            answer = self._answer_body(call, result)
            error = {"error": {"message": str(result)}}
            if path.endswith("/results"):
                if answer:
                    outcome = {"type": "succeeded", "message": answer}
                elif result:
                    outcome = {"type": "errored", "error": error}
                else:
                    outcome = {"type": "expired"}
                yield {"custom_id": custom_id, "result": outcome}
            elif answer and "output" in path:
                yield _openai_line(custom_id, 200, answer)
            elif result is not None and not answer and "output" not in path:
                yield _openai_line(custom_id, 400, error)

    def _answer_body(self, call, result):
        if isinstance(result, str):
            return completed(call.path, result, self.served)
        if isinstance(result, Raw):
            return result.body
        return None


def _openai_line(custom_id, status, body):
    response = {"status_code": status, "body": body}
    return {"custom_id": custom_id, "response": response, "error": None}


def leave_open(suite, service, vendor):
    """Send a suite's batch, and fail each look at it, so that the run ends with the batch open."""
    service.answer = lambda call: vendor(call) if call.body else failure(500)
    assert not wb.run(suite, batch=True, retries=0).complete
    service.answer = vendor
