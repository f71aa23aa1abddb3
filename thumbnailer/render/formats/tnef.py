"""A winmail.dat that was saved apart from its message."""

from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from .mail.content import Mail
from .mail.cover import draw_mail
from .mail.winmail import add_winmail


def prepare(file: InputFile) -> Cover:
    add_winmail(mail := Mail(file), file.rewound().read())
    return draw_mail(mail)
