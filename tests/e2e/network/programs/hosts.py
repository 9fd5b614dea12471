"""The private network's resolver and hosts. For each line on stdin it prints what has arrived since the last."""
import selectors
import socket
import struct
import sys
import threading

NAMES = {
    "one.test": ["192.0.2.1"],
    "two.test": ["192.0.2.2"],
    "twin.test": ["192.0.2.1"],
    "six.test": ["2001:db8::1"],
    "both.test": ["2001:db8:1::1", "192.0.2.1"],  # The first has no route.
    "a.wild.test": ["192.0.2.1"],
    "self.wild.test": ["127.0.0.1"],
    "db.corp.test": ["192.0.2.1"],
    "db.eu.corp.test": ["192.0.2.1"],
    "long.test": ["192.0.2.1"] * 40,  # Too long for a datagram.
}
PAGE = b"1" * 40 + b"\trefs/heads/main\n"  # Also a list of references, for git.
BULK = bytes(1 << 20)

received = set()
selector = selectors.DefaultSelector()


def answer(query, limit):
    end = query.index(0, 12)
    labels, at = [], 12
    while at < end:
        labels.append(query[at + 1 : at + 1 + query[at]].decode())
        at += query[at] + 1
    name = ".".join(labels)
    received.add("dns " + name)
    (kind,) = struct.unpack_from("!H", query, end + 1)
    family = {1: socket.AF_INET, 28: socket.AF_INET6}.get(kind)
    found = [socket.inet_pton(family, a) for a in NAMES.get(name, []) if family and (":" in a) == (kind == 28)]
    records = [struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(a)) + a for a in found]
    flags = 0x8180 if name in NAMES else 0x8183
    if end + 5 + sum(map(len, records)) > limit:
        flags, records = flags | 0x200, []
    return query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + query[12 : end + 5] + b"".join(records)


def serve_names(stream):
    while prefix := stream.read(2):
        reply = answer(stream.read(int.from_bytes(prefix, "big")), 65535)
        stream.write(len(reply).to_bytes(2, "big") + reply)
        stream.flush()


def serve_page(stream):
    request = stream.readline()
    while stream.readline().strip():
        pass
    if b"/bulk" in request:
        stream.write(BULK)
    elif b"/HEAD" in request:
        stream.write(b"HTTP/1.0 404 Not Found\r\n\r\n")
    elif request:
        stream.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n" + PAGE)


def converse(connection, serve):
    try:
        with connection, connection.makefile("rwb") as stream:
            serve(stream)
    except OSError:
        pass


def place(end):
    address, port = end.getsockname()[:2]
    return f"{address.removeprefix('::ffff:')}:{port}"


def take_connection(listener):
    connection = listener.accept()[0]
    is_dns = listener.getsockname()[1] == 53
    if not is_dns:
        received.add("tcp " + place(connection))
    threading.Thread(target=converse, args=(connection, serve_names if is_dns else serve_page), daemon=True).start()


def take_datagram(end):
    data, sender = end.recvfrom(65535)
    if end.getsockname()[1] == 53:
        data = answer(data, 512)
    else:
        received.add("udp " + place(end))
    end.sendto(data, sender)


def open_port(kind, address, port):
    end = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
    if ":" in address:
        end.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    end.setsockopt(socket.IPPROTO_IP, 15, 1)  # IP_FREEBIND: a new IPv6 address takes a moment to settle.
    end.bind((address, port))
    if kind == socket.SOCK_STREAM:
        end.listen(2048)
    selector.register(end, selectors.EVENT_READ, take_connection if kind == socket.SOCK_STREAM else take_datagram)


for port in 80, 81:
    open_port(socket.SOCK_STREAM, "::", port)
for address in "127.0.0.1", "192.0.2.1", "192.0.2.2", "2001:db8::2":
    open_port(socket.SOCK_DGRAM, address, 7)
for address in "127.0.0.53", "192.0.2.2", "2001:db8::2":
    open_port(socket.SOCK_DGRAM, address, 53)
    open_port(socket.SOCK_STREAM, address, 53)
selector.register(sys.stdin, selectors.EVENT_READ)
print("ready")

while True:
    waiting = [key for key, _ in selector.select() if key.data]
    for key in waiting:
        key.data(key.fileobj)
    # A report waits until every socket has been emptied.
    if not waiting:
        if not sys.stdin.readline():
            break
        print(", ".join(sorted(received)))
        received.clear()
