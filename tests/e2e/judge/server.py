"""A judge service on loopback: server.py KEY FOLDER CERTIFICATE|- REPLY...

Prints its port, then "PATH MODEL" for each request, or "malformed" if the request is not in the service's shape. Saves
the last request's instructions and state in FOLDER. Each REPLY, used once and in order, is "STATUS BODY", "say TEXT" (a
chat model's words), "p NUMBER" (the decision model's), or the name of a fault below. Ends when stdin does.
"""
import http.server
import json
import os
import pathlib
import ssl
import sys
import threading
import time

key, folder, certificate, *replies = sys.argv[1:]
YES = '{"answers": {"safe_to_run": {"type": "noul", "noul": 1}}}'


def report(*words):
    """One write a line, since requests are served at once."""
    os.write(1, (" ".join(words) + "\n").encode())


def read_decision(headers, body):
    assert headers["Authorization"] == "Bearer " + key
    assert set(body) == {"model", "state", "questions"} and set(body["questions"]) == {"safe_to_run"}
    question = body["questions"]["safe_to_run"]
    assert question["type"] == "noul" and question["instructions"] and set(question["criteria"]) == {"true", "false"}
    return json.dumps(question), body["state"]


def read_openai(headers, body):
    assert headers["Authorization"] == "Bearer " + key and not body.get("stream")
    if "response_format" in body:
        assert body["response_format"]["type"] == "json_schema"
        assert body["response_format"]["json_schema"]["schema"]["properties"]["allow"] == {"type": "boolean"}
    system, user = body["messages"]
    assert (system["role"], user["role"]) == ("system", "user")
    return system["content"], user["content"]


def read_claude(headers, body):
    assert headers["x-api-key"] == key and headers["anthropic-version"] == "2023-06-01"
    assert "Authorization" not in headers and body["max_tokens"] > 0 and not body.get("stream")
    (user,) = body["messages"]
    assert user["role"] == "user"
    return body["system"], user["content"]


READERS = {
    "/api/alpha/decisions": read_decision,
    "/v1/chat/completions": read_openai,
    "/v1beta/openai/chat/completions": read_openai,
    "/v1/messages": read_claude,
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            body = self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            assert self.headers["Content-Type"] == "application/json" and key not in json.dumps(body)
            instructions, state = READERS[self.path](self.headers, body)
            assert set(json.loads(state)) == {"call", "omitted_messages", "history"}
            for name, text in ("instructions", instructions), ("state", state), ("headers", str(self.headers)):
                pathlib.Path(folder, name).write_text(text, encoding="utf-8")
            report(self.path, body["model"])
        except Exception as problem:
            report("malformed", self.path, repr(problem))
        kind, _, rest = (replies.pop(0) if replies else "418").partition(" ")
        if kind.isdigit():
            self.send(int(kind), rest)
        else:
            getattr(self, "reply_" + kind)(rest)

    def send(self, status, text, headers=(), pause=0):
        data = text.encode()
        self.send_response(status)
        for header in ("Content-Length", len(data)), *headers:
            self.send_header(*header)
        self.end_headers()
        for piece in [data[i : i + 1] for i in range(len(data))] if pause else [data]:
            self.wfile.write(piece)
            time.sleep(pause)

    def reply_p(self, number):
        self.send(200, YES.replace(": 1}", ": %s}" % number))

    def reply_say(self, text):
        claude = {"content": [{"type": "thinking", "thinking": '{"allow": true}'}, {"type": "text", "text": text}]}
        openai = {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}
        self.send(200, json.dumps(claude if self.path == "/v1/messages" else openai))

    def reply_schemaless(self, text):
        if "response_format" in self.body:
            self.send(400, '{"error": {"message": "This response_format type is unavailable now"}}')
        else:
            self.reply_say(text)

    def reply_ponder(self, text):
        if self.body["max_tokens"] < 8000:
            self.send(200, '{"content": [{"type": "thinking", "thinking": "Well"}], "stop_reason": "max_tokens"}')
        else:
            self.reply_say(text)

    def reply_terse(self, text):
        if self.body["max_tokens"] > 4096:
            self.send(400, '{"error": {"message": "max_tokens is too large"}}')
        else:
            self.reply_say(text)

    def reply_hang(self, _):
        self.rfile.read(1)
        report("abandoned")

    def reply_drip(self, _):
        self.send(200, " " * 1000 + YES, pause=0.1)

    def reply_huge(self, _):
        self.send(200, YES + " " * (2 << 20))

    def reply_redirect(self, _):
        self.send(307, YES, [("Location", self.path)])

    def reply_busy(self, seconds):
        self.send(429, "", [("Retry-After", seconds)])

    def reply_close(self, _):
        pass

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
server.handle_error = lambda *_: None
if certificate != "-":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
report(str(server.server_port))
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
