"""The `fml` command. Heavy libraries are imported inside the commands that need them."""

import gc
import logging
import sys
import warnings

from fml.cli.commands import app
from fml.cli.console import Notices, say, show_warning
from fml_engine.contract.custom import WorkerError, passed_users_code, users_traceback
from fml_engine.contract.errors import InputError

_RESUMING = {"run", "collect", "compare", "learn", "tune"}


def main() -> None:
    """Run a command. Bad input ends in one line and exit code 2.

    An error in the user's own code ends in that code's frames, and exit code 1.
    """
    warnings.showwarning = show_warning
    logging.getLogger("fml").handlers = [Notices()]
    logging.getLogger("fml").setLevel(logging.INFO)
    try:
        code = app(standalone_mode=False, prog_name="fml")
    except Exception as error:
        if (message := _message_of(error)) is not None:
            say(f"error: {message}")
            code = 2
        elif isinstance(error, WorkerError) or passed_users_code(error):
            trace = f"error: {error}" if isinstance(error, WorkerError) else users_traceback(error)
            print(trace.rstrip(), file=sys.stderr)
            code = 1
        else:
            raise
    if code == 130:
        resumes = _RESUMING & {*sys.argv[1:2]} or "selfplay" in sys.argv[2:3]
        say("Stopped. The same command resumes." if resumes else "Stopped.")
    gc.freeze()  # spares the interpreter a slow collection of Numba's objects on its way out
    sys.exit(code)


def _message_of(error: Exception) -> str | None:
    """Return the line to print for an error that the user can fix, or else None."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError) and not passed_users_code(error):
        return "out of memory; give less data, or use fewer --steps or --workers"
    if isinstance(error, OSError) and not passed_users_code(error):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}; check the path, its permissions and the disk"
    if hasattr(error, "format_message"):  # Typer's usage errors have no public class
        command = getattr(getattr(error, "ctx", None), "command_path", "fml")
        return f"{error.format_message().removesuffix('.')}; see `{command} --help`"
    return None
