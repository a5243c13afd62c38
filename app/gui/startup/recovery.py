"""Restoration of the unsaved projects that terminated sessions left in their recovery directories."""

from marginlab.app.gui.dialogs.prompts import prompt_choice, show_message
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session.autosave import RecoveryDirectory, claim_orphaned_directories
from marginlab.app.gui.session.project_file import ProjectFile
from marginlab.core import Refusal


def prompt_recovery(window: MainWindow) -> None:
    def restore_all_directories() -> None:
        for directory in directories:
            _restore_directory(directory, window)

    if directories := claim_orphaned_directories():
        callbacks = {
            "Restore": restore_all_directories,
            "Discard": lambda: list(map(RecoveryDirectory.delete_directory, directories)),
            "Not now": lambda: list(map(RecoveryDirectory.release_lock, directories)),
        }
        prompt_choice(window, "There was unsaved work when marginlab last stopped. Restore it?", callbacks)


def _restore_directory(directory: RecoveryDirectory, window: MainWindow) -> None:
    """Open each snapshot in `directory` in a window. Delete `directory` only if every window saves a new snapshot."""
    is_deletable = True
    try:
        for project, source_path, file_hash in directory.read_snapshots():
            target_window = window.open_window() if _is_window_in_use(window) else window
            target_window.session.store.restore_project(project, ProjectFile(path=source_path, file_hash=file_hash))
            is_deletable &= target_window.autosave.save_snapshots(blocking=True)
    except Refusal as refusal:
        show_message(window, f"{refusal} The recovery snapshot is in {directory.path}.")
        is_deletable = False
    if is_deletable:
        directory.delete_directory()
    directory.release_lock()


def _is_window_in_use(window: MainWindow) -> bool:
    history, state = window.session.store.history, window.session.store.state
    return bool(
        history.undo_stack
        or history.redo_stack
        or state.document_file.path
        or window.session.store.unsaved_changes.get_unsaved_projects()
    )
