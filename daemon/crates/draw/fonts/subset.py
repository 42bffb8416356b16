"""Remakes the fonts in this folder from Debian's fonts-inter and fonts-jetbrains-mono. Needs fonttools.

    python3 subset.py [/usr/share/fonts]
"""
import pathlib
import sys

from fontTools import subset
from fontTools.ttLib import TTFont

INSTALLED = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/fonts")
LATIN = "20-7e,a0-17f,2010-2027,202f-203a,20ac,2122,2190-2195,2212"
# Symbols that are emoji by default stay out, so that the system's colour font draws them.
TEXT = LATIN + ",180-24f,2c6-2dd,300-36f,370-3ff,400-52f,1e00-1eff,2000-200b,2070-20bf,2116,21d0-21d4,2200-22ff,2318,25a0-25cf,2605,2606,2713,2717"
FONTS = {
    "opentype/inter/Inter-Regular.otf": TEXT,
    "opentype/inter/Inter-SemiBold.otf": TEXT,
    "opentype/inter/Inter-Italic.otf": TEXT,
    "opentype/inter/Inter-SemiBoldItalic.otf": TEXT,
    "truetype/jetbrains-mono/JetBrainsMono-Regular.ttf": LATIN + ",400-45f,2500-259f",
}

for source, ranges in FONTS.items():
    font = TTFont(INSTALLED / source, recalcTimestamp=False)
    options = subset.Options(layout_features=["kern", "mark", "mkmk", "ccmp"], hinting=False, notdef_outline=True, name_IDs=["*"])
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(ranges))
    subsetter.subset(font)
    # A character that no installed font has gets a whole em, so that its card is large enough where one does.
    font["hmtx"][".notdef"] = (font["head"].unitsPerEm, font["hmtx"][".notdef"][1])
    font.save(pathlib.Path(__file__).parent / pathlib.Path(source).name)
