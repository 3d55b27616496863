"""Records that are the content of a file."""

import json
from typing import ClassVar, Self

from pydantic import ValidationError

from selfother_stats.core.errors import InputError
from selfother_stats.core.notice import UNCODED, English, Notice
from selfother_stats.core.record import Json, Record


def as_worded(notice: Notice) -> str:
    assert notice.text, f"{notice.code} is being stored before the report has worded it"
    return notice.text


class Stored(Record):
    messages: list[Notice] = []
    """The code, severity and values of each sentence in the file."""

    def written(self, english: English = as_worded, *, exclude_unset: bool = False) -> Json:
        """As strict JSON holds it."""
        messages: dict[str, Notice] = {}

        def word(notice: Notice) -> str:
            text = notice.text or english(notice)
            if notice.code != UNCODED:
                messages.setdefault(text, notice.model_copy(update={"text": text}))
            return text

        content = json.loads(self.model_dump_json(context=word, exclude={"messages"}, exclude_unset=exclude_unset))
        if messages or not exclude_unset:
            content["messages"] = [json.loads(each.model_dump_json()) for each in messages.values()]
        return dict(content)

    @classmethod
    def read(cls, content: Json, source: object) -> Self:
        try:
            messages = Stored.model_validate(content).messages
            return cls.model_validate(content, context={each.text: each for each in messages})
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"{source}: {where}: {first['msg']}. It is incomplete or was altered.") from None


class Versioned(Stored):
    """A file of its own, which names its format."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]

    @classmethod
    def upgraded(cls, content: Json) -> Json:
        """Content of any released version, in the newest."""
        return content

    @classmethod
    def load(cls, content: Json, source: object) -> Self:
        return cls.read(cls.upgraded(content), source)

    def content(self, english: English) -> Json:
        return {"format": self.FORMAT, "format_version": self.VERSION, **self.written(english)}

    @classmethod
    def json_schema(cls) -> Json:
        schema = cls.model_json_schema(mode="serialization")
        named = {"format": {"const": cls.FORMAT}, "format_version": {"const": cls.VERSION}}
        whole = {"properties": named | schema["properties"], "required": [*named, *schema["required"]]}
        return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, **whole}
