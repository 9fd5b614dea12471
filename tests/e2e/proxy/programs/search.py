"""search.py PID FOLDER: names each place that holds a canary or a private key, among PID's tree and FOLDER's files."""
import base64
import contextlib
import glob
import os
import re
import subprocess
import sys

VALUE = b"canary-7Qx2Lm9Zt4Vb8Kd1"
# In base64 at each alignment; a key in PEM, and the start of a P-256 key in DER.
SOUGHT = [VALUE] + [base64.b64encode(b"x" * shift + VALUE)[4:-4] for shift in range(3)]
SOUGHT += [b"PRIVATE KEY-----\n", b"\x02\x01\x01\x04\x20"]


def read(path):
    with open(path, "rb") as file:
        return file.read()


def report(place, data):
    if any(text in data for text in SOUGHT):
        print("found in", place)


def search_memory(pid, name):
    """All that can be read, but for the kernel's pages and unchanged maps of programs and libraries."""
    mappings = re.findall(rb"^(\w+)-(\w+) r(.)\S+ \S+ \S+ \S+ *(.*)", read(f"/proc/{pid}/maps"), re.M)
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for start, end, writable, source in mappings:
            if writable == b"w" or not (source.startswith(b"[v") or os.path.isfile(source)):
                memory.seek(int(start, 16))
                report("the memory of " + name, memory.read(int(end, 16) - int(start, 16)))


def search_descriptors(pid, name):
    """Files with no name, such as the masked copy."""
    for path in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(FileNotFoundError):
            if os.path.isfile(path) and not os.stat(path).st_nlink:
                report("a descriptor of " + name, read(path))


def search_process(pid):
    name = read(f"/proc/{pid}/comm").decode().strip()
    if name == "pegg-proxy":
        return report("the arguments of " + name, read(f"/proc/{pid}/cmdline"))
    print("searched", name)
    search_memory(pid, name)
    search_descriptors(pid, name)
    for part in "cmdline", "environ":
        report(f"the {part} of {name}", read(f"/proc/{pid}/{part}"))
    for child in subprocess.run(["pgrep", "-P", str(pid)], stdout=subprocess.PIPE).stdout.split():
        search_process(int(child))


search_process(int(sys.argv[1]))
for top in sys.argv[2:]:
    for folder, _, names in os.walk(top):
        for path in (os.path.join(folder, name) for name in names if name != "search.py"):
            if os.path.isfile(path):
                report(os.path.basename(path), read(path))
