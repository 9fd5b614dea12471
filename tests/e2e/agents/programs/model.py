"""A scripted model for real coding agents: model.py FOLDER. Run it in a network namespace that holds nothing else.

It answers at every address there, over HTTP on port 80 and over HTTPS on 443, and prints "ready" once it listens.
FOLDER has model.crt, model.key and steps.json, a list of steps (see tools.py) that is read at each request. It gets:

    N.result      the result of step N, counted from 0, as the model saw it
    keys          each key that a request for the next step carried, one a line
    request.json  the newest such request, with the agent's tools
    requests      a line for every request
"""
import gzip
import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import protocols
import tools

FOLDER = Path(sys.argv[1])
KEY_HEADERS = ("x-api-key", "x-goog-api-key", "authorization")


def append(name, line):
    with open(FOLDER / name, "a") as file:
        print(line, file=file)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        append("requests", f"{self.headers['host']} {format % args}")

    def read_body(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        while self.headers["transfer-encoding"] == "chunked":
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                break
        return gzip.decompress(body) if self.headers["content-encoding"] == "gzip" else body

    def reply(self, status, kind="application/json", text="{}"):
        body = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        # 426 sends Codex from a WebSocket to plain requests at once.
        self.reply(426 if self.headers["upgrade"] else 404)

    do_HEAD = do_GET

    def next_call(self, protocol, request):
        """None once the steps are done, and for a request on the side, such as for a title."""
        agent = tools.agent_that_offers(protocol.tools(request))
        if not agent:
            return None
        (FOLDER / "request.json").write_text(json.dumps(request, indent=1))
        for header in KEY_HEADERS:
            if self.headers[header]:
                append("keys", self.headers[header].removeprefix("Bearer "))
        steps = json.loads((FOLDER / "steps.json").read_text())
        calls = [(number, call) for number, step in enumerate(steps) for call in agent.calls_for(*step)]
        results = protocol.results(request)
        done = len(results)
        if done:
            (FOLDER / f"{calls[done - 1][0]}.result").write_text(results[-1])
        return protocols.Call(f"call_{done}", *calls[done][1]) if done < len(calls) else None

    def do_POST(self):
        body = self.read_body()
        protocol = protocols.at_path(self.path)
        if not protocol:
            return self.reply(404)
        request = json.loads(body)
        events = protocol.events(self.next_call(protocol, request))
        self.reply(200, "text/event-stream", "".join(map(protocols.server_sent, events)))


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), (ConnectionError, ssl.SSLError)):
            super().handle_error(request, client_address)


def refuse_names(resolver):
    """Answers that no name exists. With no answer, Codex waits five seconds for each."""
    while True:
        query, client = resolver.recvfrom(512)
        resolver.sendto(query[:2] + b"\x81\x83" + query[4:], client)


def main():
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.1", 53))
    threading.Thread(target=refuse_names, args=[resolver], daemon=True).start()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "model.crt", FOLDER / "model.key")
    plain, secure = Server(("", 80), Handler), Server(("", 443), Handler)
    secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=plain.serve_forever, daemon=True).start()
    print("ready", flush=True)
    secure.serve_forever()


main()
