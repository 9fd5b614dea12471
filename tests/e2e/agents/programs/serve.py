"""A development server: serve.py PORT. Its one page is its process ID. It ends by itself after five minutes."""
import os
import signal
import socket
import sys

signal.alarm(300)
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while True:
    with listener.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n%d\n" % os.getpid())
