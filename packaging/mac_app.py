"""Write marginlab.app, a bundle that launches the current Python interpreter. Finder opens files only in bundles.

The bundle is an AppleScript applet, since every Mac can build one and its executable is native. If the executable were
a shell script, macOS would attribute file access to the shell, and deny Documents and Desktop without a prompt.
"""

import plistlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from icon import write_icon

from marginlab.app.io import PROJECT_SUFFIX

# The applet runs until its child processes exit, because macOS attributes their directory permissions to it.
APPLET_SOURCE = """\
on startWindow(quotedPath)
    do shell script "{command} " & quotedPath & " >/dev/null 2>&1 &"
end startWindow

on run
    startWindow("")
end run

on reopen
    startWindow("")
end reopen

on open droppedFiles
    repeat with droppedFile in droppedFiles
        startWindow(quoted form of POSIX path of droppedFile)
    end repeat
end open

on idle
    try
        do shell script "/usr/bin/pgrep -f 'marginlab[.]app[.]cli'"
    on error
        quit
    end try
    return 10
end idle
"""


def build_applet_source(python_executable: str) -> str:
    command = shlex.join([python_executable, "-P", "-m", "marginlab.app.cli"])
    return APPLET_SOURCE.format(command=command.replace("\\", "\\\\").replace('"', '\\"'))


def update_property_list(path: Path) -> None:
    document_types = (
        ("marginlab document", "Editor", "Owner", [PROJECT_SUFFIX[1:]]),
        ("Table", "Viewer", "Alternate", ["csv", "xlsx"]),
    )
    document_type_keys = "CFBundleTypeName", "CFBundleTypeRole", "LSHandlerRank", "CFBundleTypeExtensions"
    properties = plistlib.loads(path.read_bytes()) | {
        **dict.fromkeys(("CFBundleName", "CFBundleIconFile"), "marginlab"),
        "CFBundleIdentifier": "local.marginlab",
        "CFBundleDocumentTypes": [
            dict(zip(document_type_keys, document_type, strict=True)) for document_type in document_types
        ],
        "LSUIElement": True,  # Hide the applet's Dock icon, because the Python process has its own.
    }
    properties.pop("CFBundleIconName", None)  # This key names the default icon, which overrides CFBundleIconFile.
    path.write_bytes(plistlib.dumps(properties))


def write_app(app_path: Path) -> None:
    # Build in a temporary directory, because iCloud adds extended attributes that codesign rejects.
    with tempfile.TemporaryDirectory() as directory:
        bundle_path, source_path = Path(directory, app_path.name), Path(directory, "applet.applescript")
        source_path.write_text(build_applet_source(sys.executable), "utf-8")
        subprocess.run(["/usr/bin/osacompile", "-s", "-o", bundle_path, source_path], check=True)
        write_icon(bundle_path / "Contents" / "Resources" / "marginlab.icns")
        update_property_list(bundle_path / "Contents" / "Info.plist")
        subprocess.run(["/usr/bin/xattr", "-cr", bundle_path], check=True)
        subprocess.run(["/usr/bin/codesign", "--force", "--sign", "-", bundle_path], check=True)
        shutil.rmtree(app_path, ignore_errors=True)
        shutil.move(bundle_path, app_path)


if __name__ == "__main__":
    write_app(Path(sys.argv[1]))
