"""The providers' streaming APIs. Each lists a request's tools and results, and sends a call or ends the turn."""
import json
from collections import namedtuple

Call = namedtuple("Call", "id name arguments")
LAST_WORDS = "The script is done."


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or text_of(part.get("content", "")) for part in content)


def after_each_call(turns, is_call, content_of):
    """A result is all that follows a call, since what a hook adds comes as a turn or a block of its own."""
    results = []
    for turn in turns:
        if is_call(turn):
            results.append("")
        elif results:
            results[-1] += text_of(content_of(turn)) + "\n"
    return results


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Messages:
    """Anthropic's, for Claude Code and opencode."""

    def tools(request):
        return [tool["name"] for tool in request.get("tools", [])]

    def results(request):
        return after_each_call(request["messages"], lambda turn: turn["role"] == "assistant",
                               lambda turn: turn["content"])

    def events(call):
        usage = {"input_tokens": 1, "output_tokens": 1}
        if call:
            block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
        message = {"id": f"msg_{call.id if call else 'end'}", "type": "message", "role": "assistant",
                   "model": "scripted"}
        return [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's, for Codex. A tool in a namespace is NAMESPACE.NAME, and one that takes plain text gets a string."""

    def tools(request):
        names = []
        for holder in [request, *request["input"]]:
            for tool in holder.get("tools") or []:
                name = tool.get("name", tool["type"])
                names += [f"{name}.{inner['name']}" for inner in tool["tools"]] if "tools" in tool else [name]
        return names

    def results(request):
        return after_each_call(request["input"], lambda item: item.get("type", "").endswith("_call"),
                               lambda item: item.get("output") or item.get("content") or "")

    def events(call):
        if not call:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
        else:
            namespace, _, name = call.name.rpartition(".")
            item = {"call_id": call.id, "name": name, "namespace": namespace or None}
            if isinstance(call.arguments, str):
                item.update(type="custom_tool_call", input=call.arguments)
            else:
                item.update(type="function_call", arguments=json.dumps(call.arguments))
        return [
            {"type": "response.created", "response": {"id": "response"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response"}},
        ]


class GenerateContent:
    """Google's, for Gemini CLI."""

    def tools(request):
        return [tool["name"] for group in request.get("tools", []) for tool in group.get("functionDeclarations", [])]

    def results(request):
        parts = [part for turn in request["contents"] for part in turn["parts"] if "functionResponse" in part]
        return ["\n".join(map(str, part["functionResponse"]["response"].values())) for part in parts]

    def events(call):
        part = {"text": LAST_WORDS}
        if call:
            part = {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def at_path(path):
    endings = {"/messages": Messages, "/responses": Responses, ":streamGenerateContent": GenerateContent}
    return next((protocol for ending, protocol in endings.items() if path.partition("?")[0].endswith(ending)), None)
