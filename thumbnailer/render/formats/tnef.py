"""A winmail.dat that was saved apart from its message."""

from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from .mail.content import Mail
from .mail.document import open_mail
from .mail.winmail import add_winmail


def open(file: InputFile) -> Document:
    return open_mail(file, lambda: [_read])


def _read(file: InputFile, is_whole: bool) -> Mail:
    add_winmail(mail := Mail(file, is_whole), file.rewound().read())
    return mail
