"""The private network's resolver and servers. For each line on stdin it prints what has arrived since the last.

Every address has HTTPS on 443 and 8443, HTTP on 80, a corporate proxy on 3128 and a UDP echo on 443. The pages are the
methods named page_*; any other path is a file below the working folder, or else "ok".
"""
import base64
import hashlib
import os
import socket
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
import zlib

NAMES = {
    "api.test": "192.0.2.1",
    "twin.test": "192.0.2.1",
    "a.wild.test": "192.0.2.1",
    "misnamed.test": "192.0.2.1",  # Not in the certificate.
    "other.test": "192.0.2.2",
    "proxy.test": "192.0.2.2",
    "selfsigned.test": "192.0.2.3",
    "self.wild.test": "127.0.0.1",
}
CERTIFIED = ["api.test", "twin.test", "*.wild.test", "other.test", "listed.test", "localhost", "selfsigned.test"]
CERTIFIED += ["api.localhost", "far.test"]  # Only the corporate proxy can find the last.
BLOCK = bytes(range(256)) * 4096

received = []
released = threading.Semaphore(0)
crowds = {str(size): threading.Barrier(size) for size in (20, 200)}


def certify(name, *options):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split()
    command += ["-subj", "/CN=" + name, "-keyout", name + ".key", "-out", name + ".crt", *options]
    subprocess.run(command, check=True, capture_output=True)


def server_context(name, *options):
    names = ",".join(["DNS:" + name for name in CERTIFIED] + ["IP:192.0.2.1", "IP:127.0.0.1"])
    certify(name, "-addext", "subjectAltName=" + names, "-addext", "basicConstraints=CA:FALSE", *options)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(name + ".crt", name + ".key")
    context.sni_callback = lambda connection, asked, _: setattr(connection, "asked", asked)
    return context


def pour(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def setup(self):
        address, port = self.request.getsockname()
        scheme = {80: "http", 3128: "proxy"}.get(port, "https")
        if scheme == "https":
            self.request = (selfsigned if address == "192.0.2.3" else trusted).wrap_socket(self.request, True)
        self.place = f"{scheme}://{getattr(self.request, 'asked', None) or address}:{port}"
        super().setup()

    def handle(self):
        self.served, self.is_last = 0, False
        while not self.is_last and (line := self.rfile.readline()):
            self.method, target, _ = line.decode("latin-1").split()
            self.path, _, self.query = target.partition("?")
            self.lines = self.read_lines()
            self.headers = {name.lower(): value.strip() for name, _, value in (h.partition(":") for h in self.lines)}
            self.login = self.headers.get("authorization", "")
            self.served += 1
            page = getattr(self, "page_" + self.path.split("/")[1], None) if self.path[0] == "/" else None
            if page not in (self.page_early, self.page_careless):
                self.read_body()
            received.append(" | ".join([f"{self.place} {self.method} {target}", *map(self.shown, self.lines)]) + " || ")
            (self.tunnel if self.method == "CONNECT" else page or self.send_file)()
            self.is_last |= self.headers.get("connection") == "close"

    def finish(self):
        super().finish()
        self.request.close()

    @staticmethod
    def shown(line):
        start, _, login = line.partition(": Basic ")
        return f"{start}: Basic {base64.b64decode(login).decode('latin-1')}" if login else line

    def read_lines(self):
        return [line.decode("latin-1") for line in iter(lambda: self.rfile.readline().rstrip(b"\r\n"), b"")]

    def read_exactly(self, left):
        while left:
            data = self.rfile.read(min(left, 1 << 18))
            if not data:
                raise ConnectionError
            left -= len(data)
            self.size += len(data)
            self.checksum = zlib.crc32(data, self.checksum)
            self.body += data if self.size < 1 << 24 and self.path != "/upload" else b""

    def read_body(self):
        self.body, self.size, self.checksum = b"", 0, 0
        if "expect" in self.headers:
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.read_exactly(int(self.headers.get("content-length", 0)))
        if "transfer-encoding" in self.headers:
            while size := int(self.rfile.readline(), 16):
                self.read_exactly(size)
                self.rfile.readline()
            self.lines += ["trailer " + line for line in self.read_lines()]
        if self.body:
            self.lines.append("body: " + repr(self.body[:400])[2:-1])

    def head(self, *headers, status="200 OK"):
        return "\r\n".join(["HTTP/1.1 " + status, *headers, "", ""]).encode("latin-1")

    def reply(self, body, *headers, status="200 OK"):
        head = self.head(f"Content-Length: {len(body)}", *headers, status=status)
        self.wfile.write(head + (b"" if self.method == "HEAD" else body))

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def send_file(self):
        if os.path.isfile("." + self.path):
            with open("." + self.path, "rb") as file:
                self.reply(file.read(), "Content-Type: application/" + ("gzip" if "gz" in self.path else "json"))
        else:
            self.reply(b"ok\n")

    def tunnel(self):
        name, port = self.path.split(":")
        with socket.create_connection((NAMES.get(name, "192.0.2.1"), int(port))) as server:
            self.wfile.write(self.head())
            back = threading.Thread(target=pour, args=(server, self.request))
            back.start()
            pour(self.request, server)
            back.join()
        self.is_last = True

    def page_git(self):
        """/git/NAME is the repository NAME in the working folder, for anyone who gives a password."""
        if not self.login or self.shown(": " + self.login).endswith(":"):
            return self.reply(b"", 'WWW-Authenticate: Basic realm="git"', status="401 Unauthorized")
        variables = {"HTTP_" + name.upper().replace("-", "_"): value for name, value in self.headers.items()}
        variables.update(PATH=os.environ["PATH"], GIT_PROJECT_ROOT=os.getcwd(), GIT_HTTP_EXPORT_ALL="1")
        variables.update(PATH_INFO=self.path[4:], QUERY_STRING=self.query, REQUEST_METHOD=self.method, REMOTE_USER="u")
        variables.update(CONTENT_TYPE=self.headers.get("content-type", ""), CONTENT_LENGTH=str(self.size))
        command = ["git", "-c", "safe.directory=*", "http-backend"]
        output = subprocess.run(command, input=self.body, env=variables, stdout=subprocess.PIPE).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = head.decode().split("\r\n")
        self.reply(body, *headers, status=next((h[8:] for h in headers if h.startswith("Status: ")), "200 OK"))

    def page_redirect(self):
        self.reply(b"", "Location: " + self.query, status="302 Found")

    def page_count(self):
        self.reply(b"%d\n" % self.served)

    def page_echo(self):
        """Repeats the login. The query may hold: gzip, br, chunked, closing, large, noise."""
        words, headers = self.query.split(","), ["X-Echo: " + self.login]
        filler = os.urandom(1 << 20).hex().encode() if "large" in words else b""
        body = filler + b"<" + (b"" if "noise" in words else self.login.encode()) + b">\n"
        pieces = [body] if filler else [body[i : i + 1] for i in range(len(body))]
        if "gzip" in words:
            packer = zlib.compressobj(1, wbits=31)
            pieces = [packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces] + [packer.flush()]
        headers += ["Content-Encoding: " + word for word in words if word in ("gzip", "br")]
        headers.append("X-Digest: " + hashlib.sha256(b"".join(pieces)).hexdigest())
        if "chunked" in words:
            self.wfile.write(self.head("Transfer-Encoding: chunked", *headers))
            for piece in pieces + [b""]:
                self.chunk(piece)
        elif "closing" in words:
            self.wfile.write(self.head(*headers) + b"".join(pieces))
            self.is_last = True
        else:
            self.reply(b"".join(pieces), *headers)

    def page_events(self):
        """Two events. The second is sent once /release has been asked for."""
        packer = zlib.compressobj(wbits=31) if self.query == "gzip" else None
        coding = ["Content-Encoding: gzip"] if packer else []
        self.wfile.write(self.head("Content-Type: text/event-stream", "Transfer-Encoding: chunked", *coding))
        for event in b"data: first\n\n", b"data: second\n\n":
            self.chunk(packer.compress(event) + packer.flush(zlib.Z_SYNC_FLUSH) if packer else event)
            if b"first" in event:
                released.acquire()
        if packer:
            self.chunk(packer.flush())
        self.chunk(b"")

    def page_release(self):
        released.release()
        self.reply(b"")

    def page_crowd(self):
        """Answers once as many requests as the query says are open at the same time."""
        crowds[self.query].wait(50)
        self.reply(b"ok\n")

    def page_stall(self):
        self.rfile.read()

    def page_early(self):
        self.reply(b"too large\n", "Connection: close", status="413 Content Too Large")
        self.is_last = True

    def page_careless(self):
        """Leaves a body unread, and so takes it for the next request."""
        self.reply(b"ok\n")

    def page_reset(self):
        self.wfile.write(self.head() + b"a part")
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.is_last = True

    def page_oversized(self):
        self.reply(b"", "X-Large: " + "x" * 70000)

    def page_download(self):
        """As many MiB as the query says."""
        self.wfile.write(self.head(f"Content-Length: {int(self.query) * len(BLOCK)}"))
        for _ in range(int(self.query)):
            self.wfile.write(BLOCK)

    def page_upload(self):
        self.reply(b"%d %08x\n" % (self.size, self.checksum))

    def page_socket(self):
        """A WebSocket that greets with the login, and then repeats each short message."""
        key = self.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = "Sec-WebSocket-Accept: " + base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.wfile.write(self.head("Upgrade: websocket", "Connection: Upgrade", accept, status="101 Switching"))
        self.wfile.write(bytes([0x81, len(self.login)]) + self.login.encode())
        while start := self.rfile.read(6):
            text = bytes(byte ^ start[2 + i % 4] for i, byte in enumerate(self.rfile.read(start[1] & 0x7F)))
            self.wfile.write(bytes([start[0], len(text)]) + text)
        self.is_last = True


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def handle_error(self, *_):
        if not isinstance(sys.exc_info()[1], (OSError, ValueError)):
            super().handle_error(*_)


def answer(query):
    end, labels, at = query.index(0, 12), [], 12
    while at < end:
        labels.append(query[at + 1 : at + 1 + query[at]].decode())
        at += query[at] + 1
    address = NAMES.get(".".join(labels))
    if labels[-1] in ("mirror", "mute"):
        return labels[-1] == "mirror" and query
    if labels[0].startswith("secret"):
        received.append("dns " + ".".join(labels) + " || ")
    has_record = bool(address) and query[end + 2] == 1
    record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(address) if has_record else b""
    counts = struct.pack("!5H", 0x8180 if address else 0x8183, 1, has_record, 0, 0)
    return query[:2] + counts + query[12 : end + 5] + record


def echo(data):
    received.append(f"udp {data.decode()} || ")
    return data


def serve_datagrams(end, respond):
    while True:
        data, sender = end.recvfrom(65535)
        if reply := respond(data):
            end.sendto(reply, sender)


certify("site-ca", "-addext", "keyUsage=keyCertSign")
trusted = server_context("trusted", "-CA", "site-ca.crt", "-CAkey", "site-ca.key")
selfsigned = server_context("selfsigned")
for port in 80, 443, 8443, 3128:
    threading.Thread(target=Server(("0.0.0.0", port), Handler).serve_forever, args=(60,), daemon=True).start()
for place, respond in (("127.0.0.53", 53), answer), (("192.0.2.1", 443), echo):
    end = socket.socket(type=socket.SOCK_DGRAM)
    end.bind(place)
    threading.Thread(target=serve_datagrams, args=(end, respond), daemon=True).start()
print("ready")
for _ in sys.stdin:
    count = len(received)
    print("".join(received[:count]))
    del received[:count]
