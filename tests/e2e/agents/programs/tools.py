"""Turns a step into one agent's own tool call. A step is a list, and its paths are absolute:

    ["shell", LINE]             ["read", PATH]             ["search", PATTERN, FOLDER]
    ["shell_in", FOLDER, LINE]  ["write", PATH, TEXT]      ["mcp", SERVER, TOOL, ARGUMENTS]
    ["terminal", LINE, KEYS]    ["edit", PATH, OLD, NEW]   ["raw", TOOL, ARGUMENTS]
    ["background", LINE]

An agent with no tool or parameter for a step does what its model would: it uses the shell.
"""
import json
import shlex


class Agent:
    def calls_for(self, kind, *operands):
        """Pairs of a tool and its arguments. The last one's result is the step's."""
        calls = getattr(self, kind)(*operands)
        return calls if isinstance(calls, list) else [calls]

    def shell(self, line, **more):
        return self.shell_tool, {"command": line, "description": "A step", **more}

    def terminal(self, line, keys):
        return self.shell(f"printf %s {shlex.quote(keys)} | script -qec {shlex.quote(line)} /dev/null")

    def background(self, line):
        return self.shell(f"{line} >/dev/null 2>&1 &")

    def mcp(self, server, tool, arguments):
        return self.mcp_tool.format(server, tool), arguments

    def raw(self, tool, arguments):
        return tool, arguments


class Claude(Agent):
    shell_tool = "Bash"

    def shell_in(self, folder, line):
        return self.shell(f"cd {shlex.quote(folder)} && {line}")

    def background(self, line):
        return self.shell(line, run_in_background=True)

    def read(self, path):
        return "Read", {"file_path": path}

    def write(self, path, text):
        return "Write", {"file_path": path, "content": text}

    def edit(self, path, old, new):
        return "Edit", {"file_path": path, "old_string": old, "new_string": new}

    def search(self, pattern, folder):
        return self.shell(shlex.join(["grep", "-r", pattern, folder]))

    def mcp(self, server, tool, arguments):
        name = f"mcp__{server}__{tool}"
        return [("ToolSearch", {"query": f"select:{name}"}), (name, arguments)]


class Codex(Agent):
    """Its model has one tool, which runs JavaScript that calls the others."""

    shell_tool = "functions.exec"

    def script(self, source):
        return self.shell_tool, source

    def raw(self, tool, arguments):
        return self.script(f"text(await tools.{tool}({json.dumps(arguments)}))")

    def mcp(self, server, tool, arguments):
        return self.raw(f"mcp__{server}__{tool}", arguments)

    def shell(self, line, **more):
        call = f"tools.exec_command({json.dumps({'cmd': line, **more})})"
        return self.script(f"const result = await {call}; text(result.output); text('Exit code ' + result.exit_code)")

    def shell_in(self, folder, line):
        return self.shell(line, workdir=folder)

    def terminal(self, line, keys):
        start = json.dumps({"cmd": line, "tty": True, "yield_time_ms": 1000})
        return self.script(f"""const {{output, session_id}} = await tools.exec_command({start}); text(output);
            if (session_id)
                text(await tools.write_stdin({{session_id, chars: {json.dumps(keys)}, yield_time_ms: 5000}}))""")

    def background(self, line):
        return self.shell(line, yield_time_ms=250)

    def read(self, path):
        return self.shell(f"cat {shlex.quote(path)}")

    def patch(self, *lines):
        return self.raw("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def write(self, path, text):
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, path, old, new):
        return self.patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def search(self, pattern, folder):
        return self.shell(shlex.join(["rg", pattern, folder]))


class Gemini(Agent):
    shell_tool = "run_shell_command"
    mcp_tool = "mcp_{}_{}"

    def shell_in(self, folder, line):
        return self.shell(line, dir_path=folder)

    def background(self, line):
        return self.shell(line, is_background=True)

    def read(self, path):
        return "read_file", {"file_path": path}

    def write(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def edit(self, path, old, new):
        return "replace", {"file_path": path, "instruction": "A step", "old_string": old, "new_string": new}

    def search(self, pattern, folder):
        return "grep_search", {"pattern": pattern, "dir_path": folder}


class Opencode(Agent):
    shell_tool = "bash"
    mcp_tool = "{}_{}"

    def shell_in(self, folder, line):
        return self.shell(line, workdir=folder)

    def read(self, path):
        return "read", {"filePath": path}

    def write(self, path, text):
        return "write", {"filePath": path, "content": text}

    def edit(self, path, old, new):
        return "edit", {"filePath": path, "oldString": old, "newString": new}

    def search(self, pattern, folder):
        return "grep", {"pattern": pattern, "path": folder}


def agent_that_offers(tools):
    return next((agent() for agent in Agent.__subclasses__() if agent.shell_tool in tools), None)
