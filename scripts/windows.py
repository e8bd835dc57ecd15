"""Runs Windows Python with numpy 1.26 under Wine, as QGIS 3.40 for Windows ships it: its default integer has 32 bits.

Like `environment`, this starts on whatever Python the machine has.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from environment import ENVIRONMENTS, build_once, install_conda_packages, pip_install, say

PYTHON = "3.12"
WHEELS = ["numpy==1.26.*", "scipy==1.13.*", "pytest>=8.2,<10", "hypothesis>=6.100", "colorama"]
# A Windows exit code has 32 bits and Unix keeps the last 8, which are 0 for some crashes.
PARENT = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]) != 0)"


def main():
    if shutil.which("wine") is None:
        sys.exit("This needs Wine. On Debian or Ubuntu: apt install wine wine64")
    prefix = ENVIRONMENTS / "windows-python"

    def create():
        say(f"Installing Windows Python {PYTHON} with {', '.join(WHEELS)} into {prefix}.")
        install_conda_packages([f"python={PYTHON}"], prefix, "win-64")
        packages = prefix / "Lib" / "site-packages"
        platform = ["--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:"]
        pip_install(sys.executable, "--target", packages, *platform, *WHEELS)
        # Python's `platform` asks Windows through WMI, which crashes Wine.
        (packages / "sitecustomize.py").write_text('import sys\n\nsys.modules["_wmi"] = None\n', encoding="utf-8")

    build_once(prefix, " ".join([PYTHON, *WHEELS]), create)
    settings = {
        "WINEPREFIX": str(ENVIRONMENTS / "wine"),
        "WINEPATH": str(prefix / "Library" / "bin"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",  # or Wine offers to download .NET and a browser engine
        "PYTHONUTF8": "1",
    }
    # Windows Python cannot start unless its standard streams are pipes or a console.
    command = ["wine", prefix / "python.exe", "-c", PARENT, *sys.argv[1:]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | settings, **pipes) as process:
        while printed := process.stdout.read1():
            sys.stdout.buffer.write(printed)
            sys.stdout.flush()
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
