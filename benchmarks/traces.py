"""Times `read_traces` on 100,000 spans and a million. Run it as `python -m benchmarks.traces`."""

import json
import tempfile

from benchmarks.timing import report, time_python

SPANS_IN_TRACE = 5  # a request, an agent, two model calls and a tool
READ = "import sys, workbench as wb; print(len(wb.read_traces(sys.argv[1])))"


def message(role, **part):
    return {"role": role, "parts": [part]}


def model_call(inputs, output):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be kind. " * 40}]),
        "gen_ai.input.messages": json.dumps(inputs),
        "gen_ai.output.messages": json.dumps([output]),
        "gen_ai.usage.input_tokens": 150,
        "gen_ai.usage.output_tokens": 30,
    }


def spans_of(number):
    call_id = f"call_{number}"
    asked = message("user", type="text", content=f"Where is my order {number}? " * 4)
    call = message("assistant", type="tool_call", id=call_id, name="find", arguments={"n": number})
    result = message("tool", type="tool_call_response", id=call_id, response="On its way. " * 10)
    answer = message("assistant", type="text", content="Soon. " * 30)
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
    steps = [
        (None, {"http.request.method": "POST", "session.id": f"s{number // 3}"}),
        (0, {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 300}),
        (1, model_call([asked], call)),
        (1, tool | {"gen_ai.tool.call.id": call_id}),
        (1, model_call([asked, call, result], answer)),
    ]
    first = number * SPANS_IN_TRACE + 1
    for index, (parent, attributes) in enumerate(steps):
        yield {
            "traceId": f"{number + 1:032x}",
            "spanId": f"{first + index:016x}",
            "parentSpanId": "" if parent is None else f"{first + parent:016x}",
            "name": "step",
            "startTimeUnixNano": str((first + index) * 10**9),
            "endTimeUnixNano": str((first + index + 1) * 10**9),
            "attributes": [
                {
                    "key": key,
                    "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)},
                }
                for key, value in attributes.items()
            ],
        }


def time_reading(span_count):
    """Read one OTLP document, which is harder on memory than the same spans as lines."""
    trace_count = span_count // SPANS_IN_TRACE
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write('{"resourceSpans": [{"scopeSpans": [{"spans": [')
        for number in range(trace_count):
            file.write(("," if number else "") + ",".join(map(json.dumps, spans_of(number))))
        file.write("]}]}]}")
        file.flush()
        timing = time_python("-c", READ, file.name)
        assert int(timing.output) == trace_count
        return timing, f"{span_count:,} spans, {file.tell() // 10**6} MB"


if __name__ == "__main__":
    small, name = time_reading(100_000)
    report(name, small.seconds, 10)
    peak = small.peak_megabytes
    print(f"peak memory {peak:.0f} MB, {peak / 500:.2f} × the target of 500 MB", flush=True)
    large, name = time_reading(1_000_000)
    report(name, large.seconds, round(11 * small.seconds, 1))
    print(f"{large.seconds / small.seconds:.1f} times as long, in {large.peak_megabytes:.0f} MB")
