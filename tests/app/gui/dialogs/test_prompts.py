"""Tests of the file dialog."""

from PySide6.QtWidgets import QAbstractButton, QFileDialog


def test_file_dialog_icons_are_light_in_dark_theme(gui):
    gui.trigger_command("dark")
    gui.trigger_command("open")
    for button_name in ("backButton", "forwardButton", "toParentButton"):
        image = gui.wait_for_dialog(QFileDialog).findChild(QAbstractButton, button_name).icon().pixmap(24).toImage()
        colors = [image.pixelColor(x, y) for x in range(24) for y in range(24)]
        assert min(color.lightness() for color in colors if color.alpha() > 128) > 200
