"""The Lessons menu: commands that open, present and edit a lesson."""

from PySide6.QtGui import QGuiApplication

from marginlab.app.gui.commands.command import Command, MenuSpec, create_choice_entries
from marginlab.app.gui.commands.predicates import has_lesson, is_editing

_EDITOR_ENTRIES: list[Command | MenuSpec] = [
    Command(
        "edit slide",
        "Edit the lesson",
        lambda context: context.lesson_editor.toggle_editing(),
        ["Ctrl+Shift+L"],
        "pencil",
        is_enabled=lambda context: context.session.store.lesson_session.lesson,
        is_checked=is_editing,
    ),
    Command("add slide", "Add this as a slide", lambda context: context.lesson_editor.add_slide(), ["Ctrl+M"], "plus"),
    MenuSpec(
        "Slides",
        [
            Command(
                "add text slide",
                "Add a text slide",
                lambda context: context.lesson_editor.add_text_slide(),
                icon_name="plus",
            ),
            Command(
                "bring in",
                "Import from another lesson…",
                lambda context: context.show_slide_import_dialog(),
                icon_name="plus",
            ),
            None,
            Command(
                "duplicate slide",
                "Duplicate the slide",
                lambda context: context.lesson_editor.duplicate_slide(),
                is_enabled=is_editing,
            ),
            Command(
                "slide earlier",
                "Move the slide earlier",
                lambda context: context.lesson_editor.move_slide(-1),
                ["Ctrl+Shift+PgUp"],
                is_enabled=lambda context: context.session.store.lesson_session.slide_index,
            ),
            Command(
                "slide later",
                "Move the slide later",
                lambda context: context.lesson_editor.move_slide(1),
                ["Ctrl+Shift+PgDown"],
                is_enabled=lambda context: (
                    context.session.store.lesson_session.slide_index + 1
                    < len(context.session.store.lesson_session.slides)
                ),
            ),
            Command(
                "delete slide",
                "Delete the slide",
                lambda context: context.lesson_editor.delete_slide(),
                is_enabled=is_editing,
            ),
        ],
    ),
]

LESSONS_MENU = MenuSpec(
    "&Lessons",
    [
        Command("gallery", "Lessons…", lambda context: context.show_gallery(), ["Ctrl+L"], "graduation-cap"),
        Command(
            "present",
            "Present",
            lambda context: context.toggle_presentation(),
            ["F5", "Shift+F5", "Ctrl+Return"],
            "presentation",
        ),
        MenuSpec(
            "Present on",
            create_choice_entries(
                lambda context: {screen: screen.name() or "This screen" for screen in QGuiApplication.screens()},
                lambda context, screen: context.start_presentation(screen),
            ),
        ),
        Command(
            "core path",
            "Follow the core path",
            lambda context: context.lesson_controller.set_core_only(not context.lesson_controller.is_core_only),
            is_checked=lambda context: context.lesson_controller.is_core_only,
        ),
        None,
        Command("click on", "Next step or slide", lambda context: context.navigate_lesson(1), ["PgDown"]),
        Command("click back", "Previous step or slide", lambda context: context.navigate_lesson(-1), ["PgUp"]),
        Command(
            "next",
            "Next slide",
            lambda context: context.lesson_controller.go_to_next_slide_or_lesson(),
            ["Shift+PgDown"],
            "chevron-right",
            lambda context: (
                context.lesson_controller.find_slide_offset(1) or context.lesson_controller.get_next_lesson()
            ),
        ),
        Command(
            "previous",
            "Previous slide",
            lambda context: context.lesson_controller.move_to_adjacent_slide(-1),
            ["Shift+PgUp"],
            "chevron-left",
            lambda context: context.lesson_controller.find_slide_offset(-1),
        ),
        Command(
            "restore",
            "Restore the slide",
            lambda context: context.lesson_controller.restore_slide(),
            ["R"],
            "rotate-ccw",
            has_lesson,
        ),
        Command(
            "restore all",
            "Restore all slides",
            lambda context: context.lesson_controller.restore_all_slides(),
            is_enabled=lambda context: context.session.store.state.count_changed_slides(),
        ),
        Command(
            "close lesson",
            "Close the lesson",
            lambda context: context.lesson_controller.close_lesson(),
            icon_name="x",
            is_enabled=has_lesson,
        ),
        None,
        *_EDITOR_ENTRIES,
    ],
)
