"""pip's build: the messages come from the same CMakeLists.txt that colcon runs."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from setuptools import Extension, find_namespace_packages, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
HAS_ROS_WHEELS = sys.platform == "linux" and platform.machine() == "x86_64"


class BuildMessages(build_ext):
    def run(self) -> None:
        prefix = self._build()
        package = (ROOT if self.editable_mode or self.inplace else Path(self.build_lib)) / "crowd_nodes"
        (generated,) = prefix.glob("**/crowd_nodes/msg/__init__.py")
        shutil.rmtree(package / "msg", ignore_errors=True)
        shutil.copytree(generated.parent, package / "msg", ignore=shutil.ignore_patterns("__pycache__", "*.c"))
        # Recorded bags carry the definitions.
        for file in (*prefix.glob("lib/*.so"), *ROOT.glob("msg/*.msg")):
            shutil.copy(file, package / "msg")
        for extension in generated.parents[1].glob("*.so"):
            # A running node may have the old file mapped.
            (package / extension.name).unlink(missing_ok=True)
            shutil.copy(extension, package)

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}

    def _build(self) -> Path:
        # In pip's isolated build the ROS wheels lie under a prefix of their own, not sys.prefix.
        ros_prefix = Path(str(distribution("ros-ament-cmake").locate_file("../../.."))).resolve()
        environment = os.environ | {"AMENT_PREFIX_PATH": str(ros_prefix), "CMAKE_PREFIX_PATH": str(ros_prefix)}
        build = Path(self.build_temp).resolve() / "messages"
        # CMake's cache would point into the last build's isolated environment, which is gone.
        shutil.rmtree(build, ignore_errors=True)
        options = {
            "CROWD_NODES_WHEEL": "ON",
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": build / "install",
            "CMAKE_INSTALL_RPATH": "$ORIGIN;$ORIGIN/msg",
            "Python3_EXECUTABLE": sys.executable,
        }
        definitions = [f"-D{name}={value}" for name, value in options.items()]
        subprocess.run(
            ["cmake", "-S", ROOT, "-B", build, "-GNinja", "-Wno-dev", *definitions], env=environment, check=True
        )
        subprocess.run(["cmake", "--build", build, "--target", "install/strip"], env=environment, check=True)
        return build / "install"


setup(
    packages=[
        *find_namespace_packages(
            include=["crowd_nodes", "crowd_nodes.*"], exclude=["crowd_nodes.msg", "*.__pycache__"]
        ),
        "crowd_nodes.config",
        "crowd_nodes.models",
    ],
    package_dir={"crowd_nodes": "crowd_nodes", "crowd_nodes.config": "config", "crowd_nodes.models": "models"},
    package_data={"": ["*.*"]},
    # Those of an editable install, which may be another Python's.
    exclude_package_data={"": ["*.so"]},
    ext_modules=[Extension("crowd_nodes.msg", sources=[])] if HAS_ROS_WHEELS else [],
    cmdclass={"build_ext": BuildMessages},
)
