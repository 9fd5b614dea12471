"""A package index on 127.0.0.1:8080 with two small wheels. Prints "ready" once it listens."""

import http.server
import io
import zipfile

MODULES = {
    "greet": "def main():\n    print('hello from greet')\n",
    "notes": """
import json, sys

def main():
    for line in sys.stdin:
        request = json.loads(line)
        try:
            text = open(request["params"]["arguments"]["name"]).read().strip()
        except OSError as error:
            text = error.strerror
        result = {"content": [{"type": "text", "text": text}]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
""",
}


def wheel(name):
    info = f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": MODULES[name],
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for path, text in files.items():
            out.writestr(path, text)
    return archive.getvalue()


PAGES = {}
for package in MODULES:
    file = f"{package}-1.0-py3-none-any.whl"
    PAGES[f"/{package}/"] = ("text/html", f'<a href="/{file}">{file}</a>'.encode())
    PAGES[f"/{file}"] = ("application/zip", wheel(package))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        kind, body = PAGES.get(self.path, ("text/plain", b""))
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8080), Handler)
print("ready", flush=True)
server.serve_forever()
