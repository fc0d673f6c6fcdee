"""Running Vulkan programs on Mesa's software driver, with layers below Tutti's."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from support import built, conda_tool, installed, lacking

ONLY_VULKAN = ["-s", "none", "-t", "vulkan"]
ZINK = {
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "MESA_LOADER_DRIVER_OVERRIDE": "zink",
    "GALLIUM_DRIVER": "zink",
}
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
    "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
}


def driver(is_new=False):
    """The variables that choose the system's lavapipe, or conda-forge's."""
    if is_new:
        found = conda_tool("lavapipe/share/vulkan/icd.d/lvp_icd*.json")
    else:
        found = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
    return {"VK_ICD_FILENAMES": str(found or lacking("lavapipe")), "XDG_RUNTIME_DIR": os.getcwd()}


def quirks(names):
    """Likewise for tests/vulkan/quirks_layer.c, on a path that hides all other explicit layers."""
    layer = {
        "name": "VK_LAYER_TEST_quirks",
        "type": "GLOBAL",
        "library_path": str(built("libvulkan_quirks.so")),
        "api_version": "1.3.0",
        "implementation_version": "1",
        "description": "quirks",
    }
    Path("layers").mkdir(exist_ok=True)
    manifest = {"file_format_version": "1.1.2", "layer": layer}
    Path("layers/quirks.json").write_text(json.dumps(manifest))
    path = str(Path("layers").resolve())
    return {"VK_LAYER_PATH": path, "VK_INSTANCE_LAYERS": layer["name"], "QUIRKS": names}


@contextlib.contextmanager
def x_server(*options):
    """Gives the variable that names it."""
    reading, writing = os.pipe()
    command = [installed("Xvfb"), "-displayfd", str(writing), "-nolisten", "tcp", "-noreset"]
    command += options
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with os.fdopen(reading) as number:
                yield {"DISPLAY": f":{number.readline().strip()}"}
        finally:
            server.terminate()
