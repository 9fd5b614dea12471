"""Makes the requests that ordinary clients will not. The arguments are FUNCTION [ARGUMENT...] [+ ...]."""
import base64
import errno
import hashlib
import http.client
import itertools
import os
import select
import socket
import ssl
import sys
import threading
import zlib

TOKEN = os.environ.get("TOKEN", "")
LOGIN = {"Authorization": "Bearer " + TOKEN}
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname = False
context.verify_mode = ssl.CERT_NONE


def connect(name="api.test", at=None, port=443):
    return context.wrap_socket(socket.create_connection((at or name, port)), server_hostname=name)


def get(path, method="GET", body=None, connection=None, **headers):
    connection = connection or http.client.HTTPSConnection("api.test", context=context)
    connection.request(method, path, body, headers if "Authorization" in headers else LOGIN | headers)
    return connection.getresponse()


def raw(*requests):
    """Sends each, with escapes, on a connection of its own, and prints the status and the last line of the answer.

    Before "=>" a request may have the arguments of connect().
    """
    for request in requests:
        name, _, request = request.rpartition("=>")
        with connect(*name.split()) as connection:
            connection.sendall(request.replace("$TOKEN", TOKEN).encode().decode("unicode_escape").encode("latin-1"))
            lines = connection.makefile("rb").read().decode().splitlines() or ["- nothing"]
            print(lines[0].split()[1], lines[-1])


def echoes(*queries):
    """Prints how each reply was framed, and whether its header and its body show the placeholder."""
    for query in queries:
        reply = get("/echo?" + query, **{"Accept-Encoding": "br, gzip"})
        try:
            body = sent = reply.read()
        except http.client.IncompleteRead as error:
            unpack = zlib.decompressobj(31).decompress if "gzip" in query else bytes
            print(query, "cut", b"canary" in unpack(error.partial))
            continue
        if reply.getheader("Content-Encoding"):
            body = zlib.decompress(body, 31)
        shown = body.rpartition(b"<")[2][7:-2].decode()
        is_intact = hashlib.sha256(sent).hexdigest() == reply.getheader("X-Digest")
        form = "placeholder" if shown == TOKEN else shown
        echoed = reply.getheader("X-Echo") == LOGIN["Authorization"]
        print(query, reply.status, *([echoed, "intact" if is_intact else form] if reply.status == 200 else []))


def logins():
    """Whether the first, or the last, of a hundred Basic logins comes back as it was sent, and then one more."""
    connection = http.client.HTTPSConnection("api.test", context=context)
    for users, is_first in (range(100), True), (range(100, 200), False), (["last"], True):
        echoed, *others = ("Basic " + base64.b64encode(f"{user}:{TOKEN}".encode()).decode() for user in users)
        headers = {f"X-{i}-Token": login for i, login in enumerate(others)}
        headers = {"Authorization": echoed} | headers if is_first else headers | {"Authorization": echoed}
        print(get("/echo", connection=connection, **headers).read().decode() == f"<{echoed}>\n")


def smuggle():
    hidden = "DELETE / HTTP/1.1\r\nHost: api.test\r\n\r\n"
    with connect() as connection:
        for method in "GET", "POST", "POST":
            head = f"{method} /careless HTTP/1.1\r\nHost: api.test\r\nContent-Length: {len(hidden)}\r\n\r\n"
            connection.sendall((head + hidden).encode())
            print(next(line for line in connection.makefile("rb") if line == b"ok\n").decode(), end="")


def look_ups():
    """The resolver sends a query for NAME.mirror back as it came, and never answers one for NAME.mute."""

    def ask(*queries):
        end = socket.socket(type=socket.SOCK_DGRAM)
        end.connect(("127.0.0.53", 53))
        for query in queries:
            end.send(query)
        return end, end.recv(512) == queries[-1]

    head, text, dnssec = b"id\0\x20\0\1\0\0\0\0\0\1", b"\0\0\x10\0\1", b"\0\0\x29\x10\0\0\0\x80\0\0\0"
    usual = head + b"\1A\6mirror" + text + dnssec
    for queries in [usual], [usual.replace(b"A", b"*")], [head + b"\1a\4mute" + text + dnssec, usual]:
        print(ask(*queries)[1])
    print(sum(is_same for _, is_same in [ask(usual) for _ in range(300)]))
    with socket.socket(type=socket.SOCK_DGRAM) as end, select.epoll() as waiter:
        waiter.register(end, select.EPOLLIN)
        for place in ("127.0.0.53", 53), ("192.0.2.1", 443):
            end.sendto(b"id" + bytes(10) + b"\6mirror\0\0\1\0\1", place)
            print(len(waiter.poll(20)), end.recvfrom(512)[1] == place)


def events():
    for query in "", "gzip":
        reply, text = get("/events?" + query), b""
        unpack = zlib.decompressobj(31).decompress if query else bytes
        while not text.endswith(b"\n\n"):
            text += unpack(reply.read1())
        get("/release").read()
        print(text, unpack(reply.read()))


def kept():
    connection = http.client.HTTPSConnection("api.test", context=context)
    for method, body in ("GET", None), ("HEAD", None), ("POST", b"a"), ("POST", iter([b"a", b"b"])), ("GET", None):
        print(get("/count", method, body, connection).read().decode().strip(), end=",")
    print(get("/early", "POST", bytes(1 << 16)).status)


def websocket():
    with connect() as connection, connection.makefile("rb") as stream:
        head = "GET /socket HTTP/1.1\r\nHost: api.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        connection.sendall(f"{head}Sec-WebSocket-Key: AAAA\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode())
        print(stream.readline().split()[1].decode())
        while stream.readline().strip():
            pass
        print(stream.read(stream.read(2)[1]).decode() == LOGIN["Authorization"])
        # It ends as the value starts, and must not be held back for that.
        connection.sendall(b"\x81\x83\0\0\0\0can")
        print(stream.read(5)[2:].decode())


def crowd(size):
    replies = []
    threads = [threading.Thread(target=lambda: replies.append(get("/crowd?" + size).read())) for _ in range(int(size))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(replies.count(b"ok\n"))


def bulk(mebibytes):
    block, count, checksum, got = bytes(range(256)) * 4096, int(mebibytes), 0, 0
    for _ in range(count):
        checksum = zlib.crc32(block, checksum)
    reply = get("/download?" + mebibytes)
    while data := reply.read(1 << 18):
        got = zlib.crc32(data, got)
    print(got == checksum)
    for headers in {}, {"Content-Length": str(count << 20)}:
        reply = get("/upload", "PUT", (block for _ in range(count)), **headers)
        print(reply.read() == b"%d %08x\n" % (count << 20, checksum))


def datagram(call):
    with socket.socket(type=socket.SOCK_DGRAM) as end:
        try:
            end.connect(("api.test", 443))
            end.sendto(b"quic", end.getpeername()) if call == "sendto" else os.write(end.fileno(), b"quic")
            print(end.recv(16).decode())
        except OSError as error:
            print(error.strerror)


def own_server():
    """A server of the run's own takes the place of a credential's host."""
    with socket.create_server(("127.0.0.1", 9443)) as listener, socket.create_connection(("localhost", 9443)) as client:
        print(client.getpeername()[1], listener.accept()[1] == client.getsockname())
        raw("localhost api.test 9443=>GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization: $TOKEN\r\n\r\n")


def reconnect():
    """Programs call connect again to learn how the first call went."""
    with socket.socket(socket.AF_INET6) as end:
        end.setblocking(False)
        place = "::ffff:" + socket.gethostbyname("api.test"), 443
        print(*(errno.errorcode.get(end.connect_ex(place), "ok") for _ in range(3)))
        end.setblocking(True)
        connection = http.client.HTTPConnection("api.test", 443)
        connection.sock = context.wrap_socket(end, server_hostname="api.test")
        print(get("/", connection=connection).status)


for is_separator, words in itertools.groupby(sys.argv[1:], "+".__eq__):
    if not is_separator:
        globals()[next(words)](*words)
