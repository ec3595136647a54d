"""Members, who do in a test what Discord's own client would let them do."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.fakes.discord.interactions import AUTOCOMPLETE, CLICK, COMMAND, SUBMISSION, Interaction
from tests.fakes.discord.state import EVERYONE_ALLOWED, State
from tests.fakes.discord.world import PRIVATE_THREAD, Message, User

_FILE_OPTION, _FILE_FIELD = 11, 19


@dataclass(eq=False)
class Person(User):
    state: State = field(default=None, repr=False)

    @property
    def direct(self):
        """The DM channel with the bot."""
        return self.state.direct_channel(self)

    def say(self, channel, text, *, files=None, reply_to=None, ping=True, type=0, id=None, **parts):
        """`files` maps names to bytes. Another `type` makes a notice, such as 6 for a pin.

        `parts` are `embeds`, `components` and `forwarded`.
        """
        assert channel.allows(self, "view_channel"), f"{self.name} cannot see {channel.name}"
        message = Message(id or self.state.new_id(), channel, self, type=type, reply_to=reply_to, **parts)
        self.state.write(message, text, EVERYONE_ALLOWED | {"replied_user": ping})
        self.state.attach(message, files or {})
        return self.state.publish(message)

    def ask(self, channel, text, **options):
        """Say it with a mention of the bot."""
        return self.say(channel, f"{self.state.bot.mention} {text}", **options)

    def reply(self, message, text, **options):
        return self.say(message.channel, text, reply_to=message, **options)

    def edit(self, message, text):
        message.edited = datetime.now(UTC).isoformat()
        self.state.write(message, text, EVERYONE_ALLOWED)
        self.state.republish(message)

    def dm(self, text, **options):
        return self.say(self.direct, text, **options)

    def open_thread(self, message, name="Thread"):
        thread = self.state.add_thread(message.channel, name, message.id)
        self.say(thread, "", type=21)  # The notice that stands in for the opening message.
        return thread

    def open_private_thread(self, channel, name, *others):
        return self.state.add_thread(channel, name, type=PRIVATE_THREAD, people=[self, *others])

    def post(self, forum, title, text, **options):
        """A forum post's first message. Its `channel` is the post."""
        thread = self.state.add_thread(forum, title)
        return self.say(thread, text, id=thread.id, **options)

    def command(self, channel, line, /, **arguments):
        """`line` is like "/walkon-admin docs add". A file argument is (name, bytes)."""
        data, options = self._slash(channel, line, arguments)
        missing = [
            name for name, option in options.items() if option.get("required") and name not in arguments
        ]
        assert not missing, f"{line} needs {missing}"
        return Interaction(self.state, self, channel, COMMAND, data)

    def autocomplete(self, channel, line, /, **arguments):
        """The last argument is the one being typed. The suggestions come in `choices`."""
        focused = list(arguments)[-1]
        data, options = self._slash(channel, line, arguments, focused)
        assert options[focused].get("autocomplete"), f"{focused} has no autocomplete"
        return Interaction(self.state, self, channel, AUTOCOMPLETE, data)

    def shortcut(self, message, label):
        data = self._registered(message.channel, label, type=3)[0]
        data |= {"target_id": message.id, "resolved": {"messages": {message.id: message.payload()}}}
        return Interaction(self.state, self, message.channel, COMMAND, data)

    def click(self, message, label):
        assert message.only_for in (None, self), f"{self.name} cannot see that message"
        data = {"component_type": 2, "custom_id": message.buttons[label]}
        return Interaction(self.state, self, message.channel, CLICK, data, message)

    def submit(self, opened, /, **values):
        """Fill in the modal that an interaction opened. A file is (name, bytes); the rest keep their text."""
        assert set(values) <= set(opened.fields), f"The form has only {list(opened.fields)}"
        entries, files = [], {}
        for name, asked in opened.fields.items():
            value = values.get(name, asked.get("value"))
            assert value or not asked.get("required", True), f"{name} is required"
            if asked["type"] == _FILE_FIELD:
                entry = {"values": [self._upload(value, files)] if value else []}
            else:
                entry = {"value": value or ""}
            entries.append({"type": 18, "component": {"type": asked["type"], "custom_id": name} | entry})
        data = {
            "custom_id": opened.modal["custom_id"],
            "components": entries,
            "resolved": {"attachments": files},
        }
        return Interaction(self.state, self, opened.channel, SUBMISSION, data, opened.message)

    def _upload(self, file, files):
        attachment = self.state.upload(*file)
        files[attachment["id"]] = attachment
        return attachment["id"]

    def _registered(self, channel, name, type):
        command = next((c for c in self.state.commands if (c["name"], c["type"]) == (name, type)), None)
        assert command, f"{name} is not registered; await until_ready() first"
        assert (0 if channel.guild else 1) in command.get("contexts", (0, 1)), f"{name} is not offered here"
        needed = int(command.get("default_member_permissions") or 0)
        assert channel.rights(self) & needed == needed, f"{name} is hidden from {self.name}"
        return {"id": command["id"], "name": name, "type": type}, command

    def _slash(self, channel, line, arguments, focused=None):
        name, *words = line.removeprefix("/").split()
        data, entry = self._registered(channel, name, type=1)
        level, files = data, {}
        for word in words:
            entry = next((option for option in entry.get("options", ()) if option["name"] == word), None)
            assert entry, f"{line} is not registered"
            level["options"] = [{"type": entry["type"], "name": word}]
            level = level["options"][0]
        options = {option["name"]: option for option in entry.get("options", ())}
        assert all(option["type"] > 2 for option in options.values()), f"{line} is a group"
        level["options"] = []
        for key, value in arguments.items():
            option = options[key]
            choices = [choice["value"] for choice in option.get("choices", ())]
            assert not choices or value in choices, f"{key} is one of {choices}"
            given = self._upload(value, files) if option["type"] == _FILE_OPTION else value
            focus = {"focused": True} if key == focused else {}
            level["options"].append({"type": option["type"], "name": key, "value": given} | focus)
        return data | {"resolved": {"attachments": files}}, options
