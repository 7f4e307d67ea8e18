"""The names of the flags that a check raises."""

SHIFTED = "shifted"
MOVED_OBJECT = "moved-object"
UNMEASURABLE = "unmeasurable"
GEOMETRY = (SHIFTED, MOVED_OBJECT, UNMEASURABLE)
FIXABLE = (SHIFTED, MOVED_OBJECT)

CLIPPED = "clipped"
DARK = "dark"
BLURRED = "blurred"
SETTINGS_CHANGED = "settings-changed"
SAME_LIGHT = "same-light"

NEAR_DUPLICATE = "near-duplicate"

ALL = (*GEOMETRY, CLIPPED, DARK, BLURRED, SETTINGS_CHANGED, SAME_LIGHT, NEAR_DUPLICATE)
