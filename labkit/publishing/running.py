"""Running a notebook in a fresh kernel, and storing its outputs the same way on every machine."""

import base64
import io
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from PIL import Image

from labkit.course.master import Lab
from labkit.course.notebooks import master_notebook
from labkit.errors import LabkitError, listing

CELL_SECONDS = 300
KERNEL_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OPENBLAS_NUM_THREADS": "1",  # labs run side by side, and their matrices are small
    "OMP_NUM_THREADS": "1",
    "TQDM_DISABLE": "1",  # a progress bar would show only on a slow machine
}
WARNING_PLACE = r"(?m)^(<cell>|\S.*\.py):\d+: (?=\w*Warning: )"
ERROR_LINE = r"(?m)^(?:-+> |Line )(\d+)"  # in IPython's tracebacks, and in labkit's


def run(lab: Lab) -> NotebookNode:
    """The master, executed in a scratch folder that holds the lab's files."""
    notebook, lines = master_notebook(lab), [cell.line for cell in lab.cells]
    started: list[int] = []
    with tempfile.TemporaryDirectory(prefix="labkit-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "lab")
        folder.mkdir()
        for name in lab.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(lab.path.parent / name, folder / name)
        ensure_event_loop(prefer_selector_loop=True)  # pyzmq warns of any other on Windows
        # With no kernel folders to search, "python3" is this very interpreter.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":  # kernels that start together can race for TCP ports
            manager.transport, manager.ip = "ipc", str(Path(scratch, "kernel"))
        client = NotebookClient(
            notebook,
            manager,
            timeout=CELL_SECONDS,
            startup_timeout=CELL_SECONDS,  # a busy Windows computer can need over a minute
            record_timing=False,
            coalesce_streams=True,
            shutdown_kernel="immediate",
            on_cell_execute=lambda cell, cell_index: started.append(cell_index),
        )
        environment = os.environ | KERNEL_ENVIRONMENT | {"IPYTHONDIR": scratch}
        try:
            client.execute(cwd=folder, env=environment, cleanup_kc=True, stderr=subprocess.DEVNULL)
        except CellExecutionError as error:
            inside = re.search(ERROR_LINE, re.sub("\x1b\\[[\\d;]*m", "", str(error)))
            line = lines[started[-1]] + (int(inside[1]) - 1 if inside else 0)
            cause = f"{error.ename}: {error.evalue}".removeprefix("LabkitError: ")
            if re.search("FileNotFound|ModuleNotFound|[Nn]o file", cause):
                cause = re.sub(r" Paths start from .*", "", cause) + (
                    f"\nThe files that students get are: {listing(lab.files) or 'none'}. Another "
                    "must be in or below the master's folder, and under `files:` in its header."
                )
            raise LabkitError(f"{lab.path}:{line}: {cause}") from None
        except (CellTimeoutError, DeadKernelError):
            raise LabkitError(
                f"{lab.path}:{lines[started[-1]] if started else 1}: This cell "
                f"crashed Python, or ran for more than {CELL_SECONDS} seconds."
            ) from None
        except RuntimeError as error:
            raise LabkitError(f"{lab.path}: Python did not start for this lab. {error}") from None
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            _tidy(output)
    return notebook


def _tidy(output: NotebookNode) -> None:
    """Drop this machine's paths, and shrink a figure to a third with a palette of colours."""
    if output.output_type == "error":
        output.traceback = [f"{output.ename}: {output.evalue}"]
    elif output.output_type == "stream":
        output.text = re.sub(WARNING_PLACE, "", output.text)
    elif "image/png" in output.data:
        image = Image.open(io.BytesIO(base64.b64decode(output.data["image/png"])))
        paper = Image.new("RGBA", image.size, "white")
        flat = Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
        file = io.BytesIO()
        flat.quantize(256, Image.Quantize.MAXCOVERAGE).save(file, "png")
        output.data["image/png"] = base64.b64encode(file.getvalue()).decode()
