import platform
import subprocess
import sys

import pytest

COPIES = """
import resource, threading
from crowd_nodes.common.allocator import keep_freed_memory

def send():
    for frame in range(12):
        if frame == 2:
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        copies = [b"x" * (1920 * 1080 * 3 + extra) for extra in range(4)]
        del copies
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

keep_freed_memory()
threading.Thread(target=send).start()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="another allocator")
def test_an_images_copies_take_no_new_pages():
    assert int(subprocess.check_output([sys.executable, "-c", COPIES])) < 20
