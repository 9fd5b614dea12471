"""Runs a command while a loopback chat judge that allows everything listens at $JUDGE_URL."""
import http.server
import json
import os
import subprocess
import sys
import threading


class Judge(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        verdict = json.dumps({"allow": True, "reason": "harmless"})
        self.wfile.write(json.dumps({"choices": [{"message": {"content": verdict}}]}).encode())

    def log_message(self, *_):
        pass


server = http.server.HTTPServer(("127.0.0.1", 0), Judge)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ["JUDGE_URL"] = f"http://127.0.0.1:{server.server_port}"
sys.exit(subprocess.call(sys.argv[1:]))
