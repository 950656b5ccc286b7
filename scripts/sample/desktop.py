"""A throwaway desktop: Xvfb, a window manager, a panel and a home folder."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageGrab

from . import appearance
from .model import RecordingError, Task
from .processes import children_ended

PACKAGES = {
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "xsetroot": "x11-xserver-utils",
    "openbox": "openbox",
    "tint2": "tint2",
    "pcmanfm": "pcmanfm",
    "mousepad": "mousepad",
    "galculator": "galculator",
}
# Clicks are at fixed pixels, so the fonts and themes matter as much as the programs.
DATA_PACKAGES = {
    "/usr/share/fonts/truetype/dejavu": "fonts-dejavu-core",
    f"/usr/share/icons/{appearance.ICONS}": "elementary-xfce-icon-theme",
    "/usr/share/themes/Adwaita/gtk-2.0": "gnome-themes-extra",
}
QUIET_SECONDS = 0.8
PATIENCE_SECONDS = 30


def require_programs() -> None:
    missing = {name: package for name, package in PACKAGES.items() if not shutil.which(name)}
    missing |= {path: package for path, package in DATA_PACKAGES.items() if not Path(path).exists()}
    if missing:
        raise RecordingError(f"missing {', '.join(missing)}. On Debian: apt-get install {' '.join(missing.values())}")


@dataclass(frozen=True)
class Desktop:
    display: str
    home: Path

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        """Starts a program with none of our environment, and never as root, which applications warn of."""
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.home / ".config"),
            "DISPLAY": self.display,
            "LANG": "C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "GSETTINGS_BACKEND": "keyfile",
            "GIO_USE_VFS": "local",
            "GTK_OVERLAY_SCROLLING": "0",
            "NO_AT_BRIDGE": "1",
        }
        user = _unprivileged_user()
        return subprocess.Popen(
            command,
            env=environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            extra_groups=[] if user else None,
        )

    def run(self, *command: str) -> None:
        try:
            status = self.start(*command).wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise RecordingError(f"`{' '.join(command)}` did not finish") from None
        if status:
            raise RecordingError(f"`{' '.join(command)}` failed with status {status}")

    def await_window(self, program: str) -> None:
        self.run("xdotool", "search", "--sync", "--onlyvisible", "--class", program)

    def settled_screen(self) -> Image.Image:
        """The screen, once it has stopped changing."""
        screen, since = ImageGrab.grab(xdisplay=self.display), time.monotonic()
        deadline = since + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(QUIET_SECONDS / 2)
            latest = ImageGrab.grab(xdisplay=self.display)
            if latest != screen:
                screen, since = latest, time.monotonic()
            elif time.monotonic() - since >= QUIET_SECONDS:
                return screen
        raise RecordingError("the screen never settled")


@contextmanager
def desktop_for(task: Task) -> Iterator[Desktop]:
    """A fresh desktop, set up for the task. Nothing of it outlives the block."""
    with ExitStack() as stack:
        home = stack.enter_context(_home())
        appearance.write_settings(home, task.windows)
        task.set_up(home)
        if user := _unprivileged_user():
            for path in (home, *home.rglob("*")):
                os.chown(path, user.pw_uid, user.pw_gid)
        stack.enter_context(children_ended())
        desktop = Desktop(stack.enter_context(_display()), home)
        # Openbox paints the background, so it must be up before we do.
        desktop.start("openbox", "--startup", "tint2")
        desktop.await_window("tint2")
        desktop.run("xsetroot", "-solid", appearance.COLOUR)
        for command in task.launch:
            desktop.start(*command)
            desktop.await_window(command[0])
        yield desktop


def _unprivileged_user() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


@contextmanager
def _home() -> Iterator[Path]:
    # The file manager shows this path. A fixed name keeps equal screens equal from run to run.
    home = Path(tempfile.gettempdir()) / "robin"
    try:
        home.mkdir(mode=0o700)
    except FileExistsError:
        raise RecordingError(f"{home} exists. If no other recording is under way, remove it.") from None
    try:
        yield home
    finally:
        shutil.rmtree(home)


@contextmanager
def _display() -> Iterator[str]:
    # With -displayfd, Xvfb takes a free display and prints its number when it is ready.
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-dpi", "96", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                raise RecordingError("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()  # Not killed, so that it removes its socket.
