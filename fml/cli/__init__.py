"""The `fml` command. Heavy libraries are imported inside the commands that need them."""

import gc
import logging
import sys
import warnings

from fml.cli.commands import app
from fml.cli.console import Notices, say, show_warning
from fml_engine.contract.custom import passed_users_code
from fml_engine.contract.errors import InputError


def main() -> None:
    """Run a command. What the user can fix ends in one line and exit code 2, not a traceback."""
    warnings.showwarning = show_warning
    logging.getLogger("fml").handlers = [Notices()]
    logging.getLogger("fml").setLevel(logging.INFO)
    try:
        code = app(standalone_mode=False, prog_name="fml")
    except InputError as error:
        say(f"error: {error}")
        code = 2
    except MemoryError as error:
        if passed_users_code(error):
            raise
        say("error: out of memory; give less data, or use fewer --steps or --workers")
        code = 2
    except OSError as error:
        if passed_users_code(error):
            raise
        place = f"{error.filename}: " if error.filename else ""
        say(
            f"error: {place}{error.strerror or error}; check the path, its permissions and the disk"
        )
        code = 2
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public class
            raise
        command = getattr(getattr(error, "ctx", None), "command_path", "fml")
        say(f"error: {error.format_message().removesuffix('.')}; see `{command} --help`")
        code = 2
    if code == 130:
        resumes = (
            sys.argv[1:2] in (["run"], ["collect"], ["compare"]) or "selfplay" in sys.argv[2:3]
        )
        say("Stopped. The same command resumes." if resumes else "Stopped.")
    gc.freeze()  # spares the interpreter a slow collection of Numba's objects on its way out
    sys.exit(code)
