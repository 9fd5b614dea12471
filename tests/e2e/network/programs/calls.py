"""calls.py STEP [WORD...] makes a few socket calls and prints "ok", or the name of the error.

Slow imports are made where they are used, since this starts hundreds of times.
"""
import errno
import os
import select
import socket
import sys

GET = b"GET / HTTP/1.0\r\n\r\n"
TCP_FASTOPEN_CONNECT = 30


def new(host, kind=socket.SOCK_STREAM):
    return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)


def blocking(host, port):
    end = new(host)
    end.connect((host, int(port)))


def started(host, port):
    end = new(host)
    end.setblocking(False)
    if (code := end.connect_ex((host, int(port)))) not in (0, errno.EINPROGRESS):
        raise OSError(code, "")
    select.select([], [end], [])
    return end


def nonblocking(host, port):
    if code := started(host, port).getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        raise OSError(code, "")


def connect_twice(host, port):
    """As Ruby and others learn how a non-blocking connect went."""
    if (code := started(host, port).connect_ex((host, int(port)))) not in (0, errno.EISCONN):
        raise OSError(code, "")


def fast_open(host, port):
    new(host).sendto(GET, socket.MSG_FASTOPEN, (host, int(port)))


def fast_open_message(host, port):
    new(host).sendmsg([GET], [], socket.MSG_FASTOPEN, (host, int(port)))


def fast_open_option(host, port):
    new(host).setsockopt(socket.IPPROTO_TCP, TCP_FASTOPEN_CONNECT, 1)


def stream_message(host, port, other):
    end = socket.create_connection((host, int(port)))
    end.sendmsg([GET], [], 0, (other, int(port)))
    assert end.recv(4) == b"HTTP"


def echoed(host, send):
    end = new(host, socket.SOCK_DGRAM)
    send(end)
    assert end.recv(16) == b"text"


def udp_to(host, port):
    echoed(host, lambda end: end.sendto(b"text", (host, int(port))))


def udp_message(host, port):
    echoed(host, lambda end: end.sendmsg([b"te", b"xt"], [], 0, (host, int(port))))


def udp_connected(host, port):
    echoed(host, lambda end: (end.connect((host, int(port))), end.send(b"text")))


def udp_elsewhere(host, port, other):
    """Control data keeps the shim out of it, so this is the kernel's own sendmsg."""
    end = new(host, socket.SOCK_DGRAM)
    end.connect((host, int(port)))
    end.sendmsg([b"text"], [(socket.IPPROTO_IP, socket.IP_TTL, (9).to_bytes(4, sys.byteorder))], 0, (other, int(port)))


def own_datagrams(host):
    server, client = new(host, socket.SOCK_DGRAM), new(host, socket.SOCK_DGRAM)
    server.bind((host, 0))
    for text in b"", b"text", bytes(60000):
        client.sendto(text, server.getsockname())
        server.sendto(*server.recvfrom(65535))
        assert client.recvfrom(65535) == (text, server.getsockname())
    assert not client.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)


def listen(host):
    end = new(host)
    end.bind((host, 0))
    end.listen()


def listen_unbound():
    new("").listen()


def unix(name, kind="STREAM"):
    socket.socket(socket.AF_UNIX, getattr(socket, "SOCK_" + kind)).connect(name.replace("@", "\0"))


def unix_pair_message(name):
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    ours.sendmsg([b"text"], [], 0, name.replace("@", "\0"))
    assert theirs.recv(16, socket.MSG_DONTWAIT) == b"text"


def many(host, port):
    for _ in range(500):
        blocking(host, port)
        nonblocking(host, port)


def own_server(host):
    import http.server
    import threading
    import urllib.request

    class Server(http.server.ThreadingHTTPServer):
        address_family = new(host).family

    server = Server((host, 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert b"own_server" in urllib.request.urlopen(f"http://localhost:{server.server_port}/calls.py").read()


def own_many():
    listener = socket.create_server(("127.0.0.1", 0))
    for _ in range(1000):
        blocking(*listener.getsockname())
        assert listener.accept()[0].recv(1) == b""


def own_asyncio():
    import asyncio

    async def talk():
        server = await asyncio.start_server(lambda _, writer: writer.write(b"text"), "localhost", 8000)
        reader, _ = await asyncio.open_connection("localhost", 8000)
        assert await reader.readexactly(4) == b"text"
        assert await (await asyncio.create_subprocess_exec("true")).wait() == 0
        server.close()

    asyncio.run(talk())


def own_processes():
    import multiprocessing

    for method in "fork", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    with multiprocessing.Manager() as manager:
        assert manager.list([1])[0] == 1


def bulk(host, port, with_addresses):
    """Connects, and after a line on stdin moves data with each kind of call."""
    end = socket.create_connection((host, int(port)))
    reads = [end.recv, lambda size: os.read(end.fileno(), size)]
    if with_addresses:
        reads += [lambda size: end.recvmsg(size)[0], lambda size: end.recvfrom(size)[0]]
    print("connected", flush=True)
    sys.stdin.readline()
    end.send(b"GET /bulk")
    end.sendmsg([b" HTTP/1.0\r\n"])
    os.write(end.fileno(), b"\r\n")
    total = turn = 0
    while data := reads[turn % len(reads)](4096):
        total, turn = total + len(data), turn + 1
    print("read", total, flush=True)
    sys.stdin.readline()


if __name__ == "__main__":
    try:
        globals()[sys.argv[1]](*sys.argv[2:])
        print("ok")
    except OSError as error:
        print(errno.errorcode.get(error.errno, "not found"))
