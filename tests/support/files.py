"""A text file as people really save it."""


def _crlf(text):
    return text.replace("\n", "\r\n")


AS_SAVED = {
    "CRLF": lambda text: _crlf(text).encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from Windows": lambda text: ("\ufeff" + _crlf(text)).encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
}
