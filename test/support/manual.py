"""Runs the examples of a page of the manual, as they are written."""

import re
import shlex


def run_page(page, crowd_nodes):
    """Python blocks share their names. `crowd_nodes` runs the command, given its arguments. Gives those names."""
    names = {}
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        if language == "python":
            exec(compile(block, str(page), "exec"), names)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "crowd-nodes" and crowd_nodes(arguments) == 0, line
    return names
