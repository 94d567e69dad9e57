"""The PDFium functions that are called for every word or object, bound with plain addresses.

pypdfium2's own bindings wrap each handle in a new pointer object, which takes longer than the call.
"""

import math
from ctypes import PYFUNCTYPE, byref, c_char, c_double, c_float, c_int, c_uint, c_ulong, c_void_p, cast
from typing import Any

import pypdfium2.raw as pdfium


def address(pointer: Any) -> int:
    return cast(pointer, c_void_p).value or 0


def _bind(function: Any, result: Any, *arguments: Any) -> Any:
    """Without `arguments`, the function takes integers and references as they are, which is faster still."""
    bound = PYFUNCTYPE(result, *arguments)(address(function))
    if not arguments:
        bound.argtypes = None  # type: ignore[assignment]
    return bound


def reference(to: int) -> Any:
    return byref(c_char.from_address(to))


_P = c_void_p
char_box = _bind(pdfium.FPDFText_GetLooseCharBox, c_int)
char_ink = _bind(pdfium.FPDFText_GetCharBox, c_int)
char_code = _bind(pdfium.FPDFText_GetUnicode, c_uint)
char_is_generated = _bind(pdfium.FPDFText_IsGenerated, c_int)
char_matrix = _bind(pdfium.FPDFText_GetMatrix, c_int)
char_object = _bind(pdfium.FPDFText_GetTextObject, _P)
char_origin = _bind(pdfium.FPDFText_GetCharOrigin, c_int)
font_name = _bind(pdfium.FPDFFont_GetBaseFontName, c_ulong, _P, _P, c_ulong)
text_font = _bind(pdfium.FPDFTextObj_GetFont, _P, _P)
text_size = _bind(pdfium.FPDFTextObj_GetFontSize, c_int, _P, _P)
text_mode = _bind(pdfium.FPDFTextObj_GetTextRenderMode, c_int, _P)
set_active = _bind(pdfium.FPDFPageObj_SetIsActive, c_int, _P, c_int)
_transform = _bind(pdfium.FPDFPageObj_Transform, None, _P, *[c_double] * 6)
has_transparency = _bind(pdfium.FPDFPageObj_HasTransparency, c_int, _P)
object_clip = _bind(pdfium.FPDFPageObj_GetClipPath, _P, _P)
clip_count = _bind(pdfium.FPDFClipPath_CountPaths, c_int, _P)
clip_length = _bind(pdfium.FPDFClipPath_CountPathSegments, c_int, _P, c_int)
clip_segment = _bind(pdfium.FPDFClipPath_GetPathSegment, _P, _P, c_int, c_int)
mark_count = _bind(pdfium.FPDFPageObj_CountMarks, c_int, _P)
object_mark = _bind(pdfium.FPDFPageObj_GetMark, _P, _P, c_ulong)
mark_name = _bind(pdfium.FPDFPageObjMark_GetName, c_int, _P, _P, c_ulong, _P)
page_count = _bind(pdfium.FPDFPage_CountObjects, c_int, _P)
page_object = _bind(pdfium.FPDFPage_GetObject, _P, _P, c_int)
form_count = _bind(pdfium.FPDFFormObj_CountObjects, c_int, _P)
form_object = _bind(pdfium.FPDFFormObj_GetObject, _P, _P, c_ulong)
object_type = _bind(pdfium.FPDFPageObj_GetType, c_int, _P)
object_bounds = _bind(pdfium.FPDFPageObj_GetBounds, c_int, _P, _P, _P, _P, _P)
object_matrix = _bind(pdfium.FPDFPageObj_GetMatrix, c_int, _P, _P)
fill_colour = _bind(pdfium.FPDFPageObj_GetFillColor, c_int, _P, _P, _P, _P, _P)
stroke_colour = _bind(pdfium.FPDFPageObj_GetStrokeColor, c_int, _P, _P, _P, _P, _P)
stroke_width = _bind(pdfium.FPDFPageObj_GetStrokeWidth, c_int, _P, _P)
path_mode = _bind(pdfium.FPDFPath_GetDrawMode, c_int, _P, _P, _P)
path_count = _bind(pdfium.FPDFPath_CountSegments, c_int, _P)
path_segment = _bind(pdfium.FPDFPath_GetPathSegment, _P, _P, c_int)
segment_point = _bind(pdfium.FPDFPathSegment_GetPoint, c_int, _P, _P, _P)
segment_type = _bind(pdfium.FPDFPathSegment_GetType, c_int, _P)


class Slots:
    """A few numbers for PDFium to write into: `values[i]` is referred to by `at[i]`."""

    def __init__(self, count: int, kind: Any = c_float) -> None:
        self.values = (kind * count)()
        start, size = address(self.values), len(bytes(kind()))
        self.at = [reference(start + index * size) for index in range(count)]


_floats = Slots(6)


def font_of(text: int, outer_scale: float) -> tuple[int, float]:
    """A text object's font, and its size on the page."""
    object_matrix(text, _floats.at[0])
    scale = math.hypot(*_floats.values[2:4]) * outer_scale
    text_size(text, _floats.at[0])
    return text_font(text), round(abs(_floats.values[0]) * scale, 2)


def remove_text(text: int) -> None:
    """It is moved as well, or PDFium would skip the same words in the same place as printed twice."""
    set_active(text, False)
    _transform(text, 1, 0, 0, 1, -1e5, -1e5)
