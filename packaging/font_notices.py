"""Extract the license notices of the fonts in ziamath and ziafont, whose wheels include only the code license."""

from pathlib import Path

from ziafont.font import Font

from marginlab.resources import RESOURCES

_OFL_HEADING = "SIL OPEN FONT LICENSE Version 1.1"


def read_font_notice(font_path: Path) -> str:
    """Return the copyright and license in the name table of `font_path`. Append the OFL text for an OFL font."""
    name_table = Font(font_path).info.names
    sections = [font_path.name, name_table.copyright, name_table.license]
    if not all(sections):
        raise ValueError(f"{font_path.name} has no copyright or no license in its name table.")
    if "Open Font License" in name_table.license:
        license_text = (RESOURCES / "fonts" / "Inter-LICENSE.txt").read_text("utf-8")
        sections.append(license_text[license_text.index(_OFL_HEADING) :])
    return "\n\n".join(section.strip() for section in sections) + "\n"


def write_font_notices(site_packages: Path, output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for font_path in site_packages.glob("zia*/fonts/*.[ot]tf"):
        (output_directory / f"{font_path.stem}.txt").write_text(read_font_notice(font_path), "utf-8")
