"""Stock gRPC stubs, generated from the .proto files when this module is imported.

`pb` holds every message, enum value and stub: pb.JobSpec, pb.JOB_STATE_FAILED, pb.JobsStub.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from .programs import ROOT


def _generate():
    # Generated code must match this Python's protobuf, whichever protoc comes first on PATH.
    tools = Path(sys.executable).parent
    protos = sorted((ROOT / "proto/cleave/v1").glob("*.proto"))
    names = {}
    with tempfile.TemporaryDirectory() as out:
        plugin = f"--plugin=protoc-gen-grpc={tools / 'grpc_python_plugin'}"
        options = [f"-I{ROOT / 'proto'}", f"--python_out={out}", f"--grpc_out={out}", plugin]
        subprocess.run([tools / "protoc", *options, *protos], check=True)
        sys.path.insert(0, out)
        for file in sorted(Path(out, "cleave/v1").glob("*.py")):
            module = importlib.import_module(f"cleave.v1.{file.stem}")
            names |= {name: value for name, value in vars(module).items() if name[0].isupper()}
        sys.path.remove(out)
    return SimpleNamespace(**names)


pb = _generate()
