"""The window's commands, declared as data, and the menus built from them."""
