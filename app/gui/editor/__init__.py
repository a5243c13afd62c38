"""The widgets of the lesson editor. `session.lesson_editor` implements the editing operations."""
