"""Builds the wheel, with the program inside, for pip and for `scripts/package`."""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("artel", "artel_cwl", "snakemake_executor_plugin_artel")
METADATA = """\
Metadata-Version: 2.1
Name: artel
Version: {version}
Summary: Runs functions, commands and workflows on machines that come and go
Requires-Python: >=3.10
Requires-Dist: cloudpickle>=2
Provides-Extra: cwl
Requires-Dist: cwltool; extra == "cwl"
Provides-Extra: snakemake
Requires-Dist: snakemake>=9.10; extra == "snakemake"
"""
ENTRY_POINTS = "[console_scripts]\nartel = artel._program:main\nartel-cwl = artel_cwl:main\n"


def build_program() -> bytes:
    """$ARTEL_PROGRAM names one that is built already."""
    if built := os.environ.get("ARTEL_PROGRAM"):
        return Path(built).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DARTEL_PORTABLE=ON"], check=True)
            subprocess.run(["cmake", "--build", folder, "--target", "artel", f"-j{os.cpu_count()}"], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot build the program: {error}; `scripts/setup` in a checkout installs what that needs")
        return Path(folder, "artel").read_bytes()


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version = re.findall(r"project\(artel VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    about = f"artel-{version}.dist-info"
    sources = (path for package in PACKAGES for path in sorted((ROOT / "python" / package).rglob("*")))
    files = {
        str(path.relative_to(ROOT / "python")): path.read_bytes()
        for path in sources
        if path.is_file() and "__pycache__" not in path.parts
    }
    files |= {
        "artel/bin/artel": build_program(),
        f"{about}/METADATA": METADATA.format(version=version).encode(),
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nGenerator: artel\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        f"{about}/entry_points.txt": ENTRY_POINTS.encode(),
    }
    record = "".join(f"{name},sha256={digest_of(content)},{len(content)}\n" for name, content in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()

    wheel = f"artel-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name == "artel/bin/artel" else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return wheel


def digest_of(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


if __name__ == "__main__":
    build_wheel(sys.argv[1])
