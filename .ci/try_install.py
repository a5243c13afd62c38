"""Smoke-test an installed marginlab: the command, a lesson, an export and the window."""

import os
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = str(Path.cwd())
command = Path(sys.executable).with_name("marginlab")
subprocess.run([command, "plot", "iris", "-o", "iris.pdf"], check=True)
subprocess.run([command, "lessons", "lab", "--export", "slides"], check=True)
subprocess.run([command, "lessons", "threshold", "--export", "lesson.html"], check=True)
assert Path("iris.pdf").stat().st_size
assert list(Path("slides").glob("*.png"))

from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.startup.launch import initialize_gui
from marginlab.app.io.serialization import load_lesson

application = initialize_gui()
window = MainWindow()
window.show()
window.lesson_controller.open_lesson(load_lesson("perceptron"))
window.lesson_controller.navigate_lesson(1, is_presenting=True)  # Reveals the opening question's answer.
while not window.session.scheduler.is_idle:
    application.processEvents()
assert window.session.scheduler.view_model.model.training_errors == 0
window.close()
print(f"The installed marginlab works, on Python {sys.version.split()[0]}.")
