"""`media`: how images, voice and files become text."""

from yizhan.config.section import Section


class MediaSettings(Section):
    pass
